// Reads the blocks that formats/html/page.c appends to the page.

/** @param {string} id */
async function inflate(id) {
  const block = /** @type {HTMLElement} */ (document.getElementById(id));
  const text = atob(block.textContent ?? "");
  block.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream);
}

/** @returns {Promise<any>} */
export async function unpackData() {
  return (await inflate("data")).json();
}

/** @type {Promise<{bytes: Uint8Array, starts: number[]}> | undefined} */
let details;

async function indexDetails() {
  const bytes = new Uint8Array(await (await inflate("details")).arrayBuffer());
  const starts = [0];
  for (let at = 0; (at = bytes.indexOf(10, at) + 1);) starts.push(at);
  return { bytes, starts };
}

/**
 * A span's further fields, or null if the page had no room for them.
 * @param {number} number the span's place among all in the page
 * @returns {Promise<Record<string, any> | null>}
 */
export async function unpackDetails(number) {
  const { bytes, starts } = await (details ??= indexDetails());
  const line = new TextDecoder().decode(bytes.subarray(starts[number], starts[number + 1] - 1));
  return line === "-" ? null : JSON.parse(line || "{}");
}
