// Puts the labels over the scene, where this browser's camera has their places. They are the page's
// own text, since viser's come in one colour and size, and cover each other.

import { itemOf } from "./bind.js";

export class Labels {
  #clipFromMap;

  constructor(list, frame) {
    this.list = list;
    this.frame = frame;
  }

  /** In their order. One whose place is taken moves up, or is left out if it is minor. */
  place() {
    this.#followCamera();
    const { clientWidth, clientHeight } = this.list;
    const [, ...elements] = this.list.children;
    const sizes = elements.map((each) => [each.offsetWidth, each.offsetHeight]);
    const taken = [];
    for (const [number, element] of elements.entries()) {
      const { at, is_minor } = itemOf(element);
      const { x, y, w } = this.#clipFromMap?.transformPoint(new DOMPoint(...at)) ?? {};
      const [width, height] = sizes[number];
      const left = Math.round(((1 + x / w) * clientWidth - width) / 2);
      const wanted = Math.round(((1 - y / w) * clientHeight) / 2 - height);
      const top = freeTop({ left, top: wanted, width, height }, taken);
      const isShown = Math.abs(x) < w && Math.abs(y) < w && (top === wanted || !is_minor);
      element.style.visibility = isShown ? "visible" : "hidden";
      if (!isShown) continue;
      element.style.translate = `${left}px ${top}px`;
      taken.push({ left, top, width, height });
    }
  }

  #followCamera() {
    const viser = this.frame.contentDocument && this.frame.contentWindow.__viserMutable;
    if (!viser?.scene) return;
    viser.scene.onAfterRender = (_renderer, _scene, camera) => {
      const root = viser.nodeRefFromName[""];
      if (!root) return;
      const chain = [camera.projectionMatrix, camera.matrixWorldInverse, root.matrixWorld];
      this.#clipFromMap = chain.map((each) => new DOMMatrix(each.elements)).reduce((a, b) => a.multiply(b));
      this.place();
    };
  }
}

function freeTop({ left, top, width, height }, taken) {
  const column = taken.filter((each) => each.left < left + width && left < each.left + each.width);
  for (const each of column.sort((one, other) => other.top - one.top)) {
    if (each.top < top + height && top < each.top + each.height) top = each.top - height;
  }
  return top;
}
