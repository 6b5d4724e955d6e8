// Runs in the page, and notes what an operator would feel, at the time of day.

if (window === top) {
  const now = () => (performance.timeOrigin + performance.now()) / 1000;
  const notes = (window.notes = { delays: [], keys: [], gaps: [], pressed: 0, acknowledged: 0, mapped: 0 });

  // The scene's frame has the page's origin, so it shares this thread.
  let ticked = now();
  setInterval(() => {
    notes.delays.push(Math.max(now() - ticked - 0.02, 0));
    ticked = now();
  }, 20);

  // From the key to the frame that shows it. Chromium reports none that is under 16 ms.
  new PerformanceObserver((list) => {
    for (const { name, duration } of list.getEntries()) {
      if (name === "keydown") notes.keys.push(duration / 1000);
    }
  }).observe({ type: "event", durationThreshold: 16 });

  addEventListener("pointerup", (event) => {
    notes.pressed = (performance.timeOrigin + event.timeStamp) / 1000;
  });

  let wasStopped = false;
  new MutationObserver(() => {
    const isStopped = document.querySelector("#orders strong")?.textContent === "Stopped";
    if (isStopped && !wasStopped) afterDrawing(() => (notes.acknowledged = now()));
    wasStopped = isStopped;
  }).observe(document, { subtree: true, childList: true });

  setInterval(() => {
    let points = 0;
    frames[0]?.__viserMutable?.scene?.traverse((each) => {
      if (each.isPoints) points += each.geometry.attributes.position?.count ?? 0;
    });
    if (points === (notes.points ?? 0)) return;
    notes.points = points;
    afterDrawing(() => ((notes.mapped = now()), (notes.begun ??= now())));
  }, 100);

  let [frame, drawn] = [0, 0];
  setInterval(() => {
    const latest = frames[0]?.__viserTestpoints?.rendererInfo.render.frame ?? 0;
    if (latest === frame) return;
    if (drawn) notes.gaps.push(now() - drawn);
    [frame, drawn] = [latest, now()];
  }, 10);

  function afterDrawing(then) {
    requestAnimationFrame(() => requestAnimationFrame(then));
  }
}
