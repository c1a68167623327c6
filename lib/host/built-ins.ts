// Each of these modules takes up to 2 ms to load, and most hooks can do without some. So they are loaded when used.

export const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');
export const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');
export const os = (): typeof import('node:os') => process.getBuiltinModule('node:os');
export const zlib = (): typeof import('node:zlib') => process.getBuiltinModule('node:zlib');
