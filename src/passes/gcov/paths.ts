// Paths as text, since a pass has no file system to ask. Windows' spellings are understood too.

export function isAbsolute(path: string): boolean {
  return /^([\\/]|[A-Za-z]:[\\/])/.test(path);
}

/** `path` as seen from `directory`. An empty directory is the current one. */
export function joinPath(directory: string, path: string): string {
  if (directory === "" || directory === "." || isAbsolute(path)) return path;
  return `${directory.replace(/[\\/]$/, "")}/${path.replace(/^(\.\/)+/, "")}`;
}

/** One spelling for each path: with forward slashes, and with no `.`, doubled slash or `..` that can be taken out. */
export function normalPath(path: string): string {
  const [, root, rest] = /^(\\\\|(?:[A-Za-z]:)?[\\/]|)(.*)$/s.exec(path) as RegExpExecArray;
  const isWindows = /[:\\]/.test(root);
  const names: string[] = [];
  for (const name of rest.split(isWindows ? /[\\/]/ : "/")) {
    if (name === ".." && names.length > 0 && names.at(-1) !== "..") names.pop();
    else if (name === ".." ? root === "" : name !== "." && name !== "") names.push(name);
  }
  return root.replaceAll("\\", "/").toUpperCase() + names.join("/");
}

export function folderOf(path: string): string {
  return path.slice(0, path.length - baseName(path).length);
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export function withExtension(path: string, extension: string): string {
  return `${path.replace(/\.[^.\\/]*$/, "")}.${extension}`;
}
