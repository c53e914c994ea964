// Paths as text, since a pass has no file system to ask. Windows' spellings are understood too.

export function isAbsolute(path: string): boolean {
  return /^([\\/]|[A-Za-z]:[\\/])/.test(path);
}

/** `path` as seen from `directory`. An empty directory is the current one. */
export function joinPath(directory: string, path: string): string {
  if (directory === "" || directory === "." || isAbsolute(path)) return path;
  return `${directory.replace(/[\\/]$/, "")}/${path.replace(/^(\.\/)+/, "")}`;
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export function withExtension(path: string, extension: string): string {
  return `${path.replace(/\.[^.\\/]*$/, "")}.${extension}`;
}
