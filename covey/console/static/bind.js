// Fills the page from plain data. Text only ever goes in as text. An element stays the same one
// for as long as its item does, so that an update never swallows a click or a selection.
//
//   data-text="field"          the element's text
//   data-if="field"            shown only if the field has something; "!field" for the opposite
//   data-set="src:field ..."   attributes, or with -- CSS variables
//   data-each="field"          a copy of the <template> inside for each item, kept by its id

const items = new WeakMap();

/** The item of the nearest list entry that the element is in. */
export function itemOf(element) {
  return element ? (items.get(element) ?? itemOf(element.parentElement)) : undefined;
}

export function bind(element, item) {
  const { text, if: condition, set, each } = element.dataset;
  if (condition) element.hidden = has(item[condition.replace("!", "")]) === condition.startsWith("!");
  if (text) {
    const wanted = String(item[text] ?? "");
    if (element.textContent !== wanted) element.textContent = wanted;
  }
  for (const pair of set?.split(" ") ?? []) {
    const [name, field] = pair.split(":");
    assign(element, name, item[field]);
  }
  if (each) bindList(element, item[each] ?? []);
  else for (const child of element.children) bind(child, item);
}

function has(value) {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

function assign(element, name, value) {
  if (name.startsWith("--")) element.style.setProperty(name, value);
  else if (name === "disabled") element.disabled = Boolean(value);
  else if (name === "value") element.matches(":active") || (element.value = value);
  else if (value == null) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

function bindList(list, entries) {
  const [template, ...shown] = list.children;
  const byId = new Map(shown.map((element) => [items.get(element).id, element]));
  const wanted = entries.map((entry) => {
    const element = byId.get(entry.id) ?? document.importNode(template.content.firstElementChild, true);
    byId.delete(entry.id);
    items.set(element, entry);
    bind(element, entry);
    return element;
  });
  for (const element of shown) if (!wanted.includes(element)) element.remove();
  let previous = template;
  for (const element of wanted) {
    if (previous.nextElementSibling !== element) previous.after(element);
    previous = element;
  }
}
