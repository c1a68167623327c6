/** Where package managers install a project's dependencies. */
export const PACKAGE_DIRECTORIES = ['node_modules', '.venv'];
