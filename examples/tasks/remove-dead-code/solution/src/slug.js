function stripAccents(text) {
  return text.normalize('NFD').replace(/\p{M}/gu, '');
}

export function slug(title) {
  const words = stripAccents(title).toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join('-');
}
