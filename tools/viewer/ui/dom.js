// Builds elements. Strings always become text, so nothing from a trace can be markup.

/** @typedef {Node | string | false | null | undefined | 0} Child */

/** @param {(Child | Child[])[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));

/**
 * `h("a.link", {href, onclick}, "text")`. Properties with a dash, and `role`, are attributes.
 * @param {string} selector a tag and classes
 * @param {Record<string, any> | Child | Child[]} [properties] or the first child
 * @param {...(Child | Child[])} children
 */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (properties?.constructor !== Object) children.unshift(/** @type {Child} */ (properties));
  else
    for (const [key, value] of Object.entries(properties)) {
      if (value === undefined) continue;
      if (key === "style") Object.assign(element.style, value);
      else if (key === "className") element.className += ` ${value}`;
      else if (key.includes("-") || key === "role") element.setAttribute(key, value);
      else Object.assign(element, { [key]: value });
    }
  element.append(...present(children));
  return element;
}

/** @type {(element: Element, ...children: (Child | Child[])[]) => void} */
export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** @typedef {[string, Child] | false | undefined | "" | 0} Fact */

/** A list of terms and values; those without a value are left out. @param {Fact[]} pairs */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.flatMap((pair) => (pair && pair[1] ? [h("dt", pair[0]), h("dd", pair[1])] : [])),
  );

/** @type {(color: string) => HTMLElement} */
export const swatch = (color) => h("span.swatch", { style: { background: color } });

/** Wraps `work` so that it runs only when the key it is called with has changed.
 * @type {(work: () => void) => (...key: unknown[]) => void} */
export function whenChanged(work) {
  /** @type {unknown[] | undefined} */
  let last;
  return (...key) => {
    if (last?.every((part, i) => part === key[i])) return;
    last = key;
    work();
  };
}
