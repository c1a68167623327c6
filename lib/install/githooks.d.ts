// The build inlines the scripts in .githooks as text.

declare module '*/.githooks/pre-push' {
  const script: string;
  export default script;
}

declare module '*/.githooks/post-checkout' {
  const script: string;
  export default script;
}
