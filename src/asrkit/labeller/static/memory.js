// What outlasts a reload of this tab: the open take, its view, and the prompts that were typed.

let folder = "";

export function rememberFor(name) {
  folder = name;
}

export const recall = (key) => JSON.parse(sessionStorage.getItem(`${folder}/${key}`));

export function remember(key, value) {
  sessionStorage.setItem(`${folder}/${key}`, JSON.stringify(value));
}
