function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function offer(select, values) {
  select.replaceChildren(...[...new Set(values)].map((value) => new Option(value)));
}
