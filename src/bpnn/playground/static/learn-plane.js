// Drawing the plane on a canvas: a map of values over it, and the points.
// Blue and orange stay apart for colour-blind eyes, and the classes differ in shape too.

const POSITIVE = [0, 114, 178];
const NEGATIVE = [230, 140, 20];
const PAPER = [247, 247, 245];
const WHITE = "#fff";
const MAP_BORDER = "#7d8899";
const MAP_STRENGTH = 0.62; // paler than the points, so that they stand out
const PLANE_EDGE = 0.99; // noise can push a point beyond it
const THUMBNAIL_PIXELS = 120; // twice the size that it is shown at, for sharp screens
const THUMBNAIL_RADIUS = 2.8;

const SHADE_BYTES = Uint8ClampedArray.from(Array.from({ length: 256 }, (_, byte) => shade(byte)).flat());
const SHADES = new Uint32Array(SHADE_BYTES.buffer); // a whole pixel for each byte of a map
const scratch = document.createElement("canvas");

/** A new canvas with a data set's points on it. */
export function drawThumbnail(points) {
  const canvas = document.createElement("canvas");
  canvas.width = THUMBNAIL_PIXELS;
  canvas.height = THUMBNAIL_PIXELS;
  const pen = canvas.getContext("2d");
  for (const point of points) {
    outlinePoint(pen, point, { x: 0, y: 0, size: THUMBNAIL_PIXELS }, THUMBNAIL_RADIUS);
    pen.fillStyle = colour(point[2]);
    pen.fill();
  }
  return canvas;
}

/** Clears a canvas whose size the style sheet sets, and makes it as sharp as the screen. */
export function clearedPen(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** Fills a square canvas with a map, and puts the lesson's points on it. */
export function drawPlane(canvas, map, lesson) {
  const pen = clearedPen(canvas);
  const square = { x: 0, y: 0, size: canvas.clientWidth };
  drawMap(pen, map, square);
  drawPoints(pen, lesson, square);
}

export function drawMap(pen, encoded, { x, y, size }) {
  const image = decodeMap(encoded);
  // Only drawImage can scale, and it takes a canvas but no ImageData.
  scratch.width = image.width;
  scratch.height = image.height;
  scratch.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(scratch, x, y, size, size);
  pen.strokeStyle = MAP_BORDER;
  pen.lineWidth = 1;
  pen.strokeRect(x, y, size, size);
}

/** A map comes as a square of signed bytes, in base 64. */
function decodeMap(encoded) {
  const bytes = atob(encoded);
  const across = Math.sqrt(bytes.length);
  const image = new ImageData(across, across);
  const pixels = new Uint32Array(image.data.buffer);
  for (let pixel = 0; pixel < bytes.length; pixel++) pixels[pixel] = SHADES[bytes.charCodeAt(pixel)];
  return image;
}

/** Training points are solid, and test points hollow. */
function drawPoints(pen, { points, training }, square) {
  const radius = Math.max(2.2, square.size / 115);
  for (const [index, point] of points.entries()) {
    const [across, up, target] = point;
    if (Math.abs(across) > PLANE_EDGE || Math.abs(up) > PLANE_EDGE) continue;
    outlinePoint(pen, point, square, radius);
    if (index < training) paint(pen, { fill: colour(target), edge: WHITE, edgeWidth: 0.7 });
    else paint(pen, { fill: WHITE, edge: colour(target), edgeWidth: 1.3 });
  }
}

/** A disc for a positive target, or else a square of about the same area. */
function outlinePoint(pen, [across, up, target], square, radius) {
  const x = square.x + (square.size * (1 + across)) / 2;
  const y = square.y + (square.size * (1 - up)) / 2;
  const half = 0.9 * radius;
  pen.beginPath();
  if (target > 0) pen.arc(x, y, radius, 0, 2 * Math.PI);
  else pen.rect(x - half, y - half, 2 * half, 2 * half);
}

function paint(pen, { fill, edge, edgeWidth }) {
  pen.fillStyle = fill;
  pen.strokeStyle = edge;
  pen.lineWidth = edgeWidth;
  pen.fill();
  pen.stroke();
}

/** Red, green and blue for a value from −1 to 1. Zero is the colour of the paper. */
function mix(value) {
  const full = value < 0 ? NEGATIVE : POSITIVE;
  return PAPER.map((paper, channel) => paper + (full[channel] - paper) * Math.abs(value));
}

export function colour(value, opacity = 1) {
  return `rgb(${mix(value).join(" ")} / ${opacity})`;
}

/** The opaque pixel for one byte of a map. */
function shade(byte) {
  const signed = byte < 128 ? byte : byte - 256;
  return [...mix((MAP_STRENGTH * signed) / 127), 255];
}
