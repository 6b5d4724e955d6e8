// Runs in the scene's frame. Without a graphics card, one frame of a large map takes long, and the
// browser shows nothing else meanwhile. viser would draw without a break, and queue up frames, so
// typing and a stop's answer would show seconds late. There, and only there, the scene gives way.

(() => {
  const REST_PER_FRAME = 2; // times what the frame took
  const LONGEST_REST_MS = 600; // a frame that compiles shaders takes far longer than the next
  const HANDS_ON_MS = 1000; // for which the panels count as in use after a key or a move
  const LONGEST_HOLD_MS = 3000;
  const POLL_MS = 5;

  const probe = document.createElement("canvas").getContext("webgl2");
  const renderer = probe?.getParameter(probe.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL);
  probe?.getExtension("WEBGL_lose_context")?.loseContext();
  if (!/swiftshader|llvmpipe|software|basic render/i.test(renderer)) return;

  let gl;
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    if (kind !== "webgl2" || !this.isConnected) return getContext.call(this, kind, options);
    return (gl = getContext.call(this, kind, { ...options, antialias: false }));
  };

  const usedAt = { panels: -Infinity, scene: -Infinity };
  for (const kind of ["keydown", "pointermove", "pointerdown", "wheel"]) {
    addEventListener(kind, () => (usedAt.scene = performance.now()), { capture: true, passive: true });
    parent.document.addEventListener(kind, ({ target }) => {
      usedAt[target.closest?.("main") ? "scene" : "panels"] = performance.now(); // main has its controls
    });
  }
  const isInUse = (part) =>
    usedAt[part] === Math.max(usedAt.panels, usedAt.scene) && performance.now() < usedAt[part] + HANDS_ON_MS;

  const nextFrame = requestAnimationFrame.bind(window);
  const waiting = new Map();
  let asked = 0;
  let isDrawing = false;
  window.cancelAnimationFrame = (number) => waiting.delete(number);
  window.requestAnimationFrame = (callback) => {
    waiting.set(++asked, callback);
    if (!isDrawing) drawAll();
    return asked;
  };

  async function drawAll() {
    isDrawing = true;
    while (waiting.size) {
      const began = await new Promise((resolve) => nextFrame((time) => resolve(draw(time))));
      await drawn();
      const rested = performance.now() + Math.min((performance.now() - began) * REST_PER_FRAME, LONGEST_REST_MS);
      await until(() => performance.now() > rested || isInUse("scene"));
      await until(() => performance.now() > rested + LONGEST_HOLD_MS || !isInUse("panels"));
    }
    isDrawing = false;
  }

  /** Returns when it began. */
  function draw(time) {
    const began = performance.now();
    for (const [number, callback] of [...waiting]) {
      try {
        if (waiting.delete(number)) callback(time);
      } catch (error) {
        reportError(error);
      }
    }
    return began;
  }

  async function drawn() {
    const fence = gl?.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (!fence) return;
    gl.flush();
    await until(() => gl.getSyncParameter(fence, gl.SYNC_STATUS) !== gl.UNSIGNALED);
    gl.deleteSync(fence);
  }

  async function until(isSo) {
    while (!isSo()) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
})();
