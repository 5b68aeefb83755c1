function stripAccents(text) {
  return text.normalize('NFD').replace(/\p{M}/gu, '');
}

function toAscii(text) {
  return text.replace(/[^ -~]/g, '');
}

function legacySlug(title) {
  return toAscii(title).toLowerCase().replaceAll(' ', '_');
}

export function slug(title) {
  const words = stripAccents(title).toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join('-');
}
