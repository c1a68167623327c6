/** The build inlines shell scripts as text. */
declare module '*.sh' {
  const script: string;
  export default script;
}
