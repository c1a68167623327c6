/** The build inlines the plugin as text. */
declare const source: string;
export default source;
