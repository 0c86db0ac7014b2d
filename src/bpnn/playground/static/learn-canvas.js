// Drawing a frame: each unit's map, the weights, the output over the plane, and the curves.
// Blue and orange stay apart for colour-blind eyes, and the classes differ in shape too.
const [POSITIVE, NEGATIVE, PAPER] = [[0, 114, 178], [230, 140, 20], [247, 247, 245]];
const RIVALS = ["#1b2433", "#009e73"];
const scratch = document.createElement("canvas");

const mix = (value) => (value < 0 ? NEGATIVE : POSITIVE).map((full, k) => PAPER[k] + (full - PAPER[k]) * Math.abs(value));
const colour = (value, alpha = 1) => `rgb(${mix(value).join(" ")} / ${alpha})`;
const SHADES = Array.from({ length: 256 }, (_, byte) => [...mix((0.62 * (byte << 24 >> 24)) / 127), 255]);

function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, Arial, sans-serif";
  return { pen, width, height };
}

function drawMap(pen, encoded, x, y, size) {
  const bytes = atob(encoded), across = Math.sqrt(bytes.length), image = new ImageData(across, across);
  for (let pixel = 0; pixel < bytes.length; pixel++) image.data.set(SHADES[bytes.charCodeAt(pixel)], 4 * pixel);
  scratch.width = scratch.height = across;
  scratch.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(scratch, x, y, size, size);
  Object.assign(pen, { strokeStyle: "#7d8899", lineWidth: 1 }).strokeRect(x, y, size, size);
}

function drawPoints(pen, { points, training }, x, y, size) {
  const radius = Math.max(2.2, size / 115);
  points.forEach(([across, up, value], index) => {
    if (Math.max(Math.abs(across), Math.abs(up)) > 0.99) return;
    const [cx, cy] = [x + (size * (1 + across)) / 2, y + (size * (1 - up)) / 2];
    pen.beginPath();
    if (value > 0) pen.arc(cx, cy, radius, 0, 2 * Math.PI);
    else pen.rect(cx - 0.9 * radius, cy - 0.9 * radius, 1.8 * radius, 1.8 * radius);
    const [fillStyle, strokeStyle] = index < training ? [colour(value), "#fff"] : ["#fff", colour(value)];
    Object.assign(pen, { fillStyle, strokeStyle, lineWidth: index < training ? 0.7 : 1.3 }).fill();
    pen.stroke();
  });
}

export function drawRival(canvas, frame, lesson) {
  const { pen, width, height } = prepare(canvas);
  const big = Math.min(height - 8, 0.5 * width), left = width - big - 1;
  const tile = Math.min(54, (height - 8) / Math.max(...frame.units.map((layer) => layer.length)) - 4);
  const pitch = (count) => Math.min(1.6 * tile + 12, (height - 4) / count);
  const place = (layer, unit) => {
    const count = frame.units[layer]?.length ?? 1;
    return [24 + ((left - 24) * layer) / frame.units.length, height / 2 + 2 + (unit - (count - 1) / 2) * pitch(count)];
  };
  frame.weights.forEach((matrix, layer) => matrix.forEach((row, source) => row.forEach((weight, unit) => {
    const [[start, y1], [x2, y2]] = [place(layer, source), place(layer + 1, unit)], x1 = start + tile;
    Object.assign(pen, { strokeStyle: colour(Math.sign(weight), 0.65), lineWidth: 0.2 + 4.5 * Math.tanh(Math.abs(weight) / 3.5) }).beginPath();
    pen.moveTo(x1, y1);
    pen.bezierCurveTo((x1 + x2) / 2, y1, (x1 + x2) / 2, y2, x2, y2);
    pen.stroke();
  })));
  frame.units.forEach((maps, layer) => maps.forEach((map, unit) => {
    const [x, y] = place(layer, unit);
    drawMap(pen, map, x, y - tile / 2, tile);
    if (!layer) Object.assign(pen, { fillStyle: "#566174" }).fillText(`x${"₁₂"[unit]}`, 4, y + 4);
  }));
  drawMap(pen, frame.surface, left, (height - big) / 2 + 2, big);
  drawPoints(pen, lesson, left, (height - big) / 2 + 2, big);
}

export function drawCurves(canvas, curves) {
  const { pen, width, height } = prepare(canvas), points = curves.flat();
  const last = Math.max(10, ...points.map((point) => point.epoch));
  const lowest = Math.max(-5, Math.floor(Math.log10(Math.min(0.05, ...points.map((point) => Math.min(point.train, point.test))))));
  const x = (epoch) => 52 + ((width - 70) * epoch) / last;
  const y = (error) => 10 + (height - 28) * Math.min(1, Math.max(0, Math.log10(error) / lowest));
  Object.assign(pen, { fillStyle: "#566174", strokeStyle: "#e6e9ee", textAlign: "right" });
  for (let power = 0; power >= lowest; power--) {
    pen.fillText((10 ** power).toFixed(-power), 46, y(10 ** power) + 4);
    pen.strokeRect(x(0), y(10 ** power), x(last) - x(0), 0);
  }
  pen.textAlign = "center";
  for (const share of [0, 0.25, 0.5, 0.75, 1]) pen.fillText(Math.round(share * last), x(share * last), height - 3);
  curves.forEach((curve, index) => {
    for (const [part, dashes] of [["train", []], ["test", [5, 4]]]) {
      Object.assign(pen, { strokeStyle: RIVALS[index], lineWidth: 1.8 }).setLineDash(dashes);
      pen.beginPath();
      for (const point of curve) pen.lineTo(x(point.epoch), y(point[part]));
      pen.stroke();
    }
  });
}
