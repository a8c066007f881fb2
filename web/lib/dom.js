// Views are descriptions that `render` brings the page in line with, so that focus, selection and
// scrolling survive a refresh. Strings only ever become text nodes and attribute values.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

export class Tag {
  /** @param {string} selector @param {Props} props @param {View[]} children */
  constructor(selector, props, children) {
    this.selector = selector;
    this.props = props;
    this.children = children;
  }
}

/**
 * Describes an element: h('a.button', { href }, 'Open'). A `key` tells siblings apart. A child that
 * is a real node is left to whoever made it.
 * @param {string} selector @param {Props | View} [first] @param {View[]} rest
 */
export function h(selector, first, ...rest) {
  return first?.constructor === Object
    ? new Tag(selector, /** @type {Props} */ (first), rest)
    : new Tag(selector, {}, [/** @type {View} */ (first), rest]);
}

/** @type {WeakMap<Node, string>} */
const identities = new WeakMap();
/** @type {WeakMap<Element, Props>} */
const appliedProps = new WeakMap();

/** @param {Element} element @param {Props} props */
function applyProps(element, props) {
  const before = appliedProps.get(element) ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (name === 'key' || value === before[name]) continue;
    if (name.startsWith('on') || name === 'value' || name === 'checked') {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? null);
    } else if (value === false || value === null || value === undefined) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? '' : String(value));
    }
  }
  appliedProps.set(element, props);
}

/** @param {string} selector @param {Element} parent */
function create(selector, parent) {
  const [name, ...classes] = selector.split('.');
  const space = name === 'svg' ? 'http://www.w3.org/2000/svg' : parent.namespaceURI;
  const element = document.createElementNS(space, name);
  element.classList.add(...classes);
  return element;
}

/** @param {Tag | string} view @param {Node | undefined} node @param {Element} parent */
function update(view, node, parent) {
  if (typeof view === 'string') {
    if (node && node.nodeValue !== view) node.nodeValue = view;
    return node ?? document.createTextNode(view);
  }
  const element = node instanceof Element ? node : create(view.selector, parent);
  render(element, view.children);
  applyProps(element, view.props);
  return element;
}

/** @param {View} view @returns {(Tag | Node | string)[]} */
function flatten(view) {
  if (Array.isArray(view)) return view.flatMap(flatten);
  if (typeof view === 'number') return [String(view)];
  return view ? [view] : [];
}

/** Makes the children of `parent` what `view` describes. @param {Element} parent @param {View} view */
export function render(parent, view) {
  const existing = new Map([...parent.childNodes].map((node) => [identities.get(node), node]));
  const counts = new Map();
  const nodes = flatten(view).map((child) => {
    if (child instanceof Node) return child;
    const kind = typeof child === 'string' ? '' : `${child.selector} ${child.props.key}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const identity = `${counts.get(kind)} ${kind}`;
    const node = update(child, existing.get(identity), parent);
    identities.set(node, identity);
    return node;
  });

  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/** An element that has no box of its own, for a part of a page that redraws itself. */
export function region() {
  return Object.assign(document.createElement('div'), { className: 'region' });
}
