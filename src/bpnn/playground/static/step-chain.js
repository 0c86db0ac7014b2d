// The chain rule, set as mathematics. It comes as the text that `bpnn trace` prints, such as
//   ∂E/∂w5 = δ_o1 × ∂net_o1/∂w5 = δ_o1 × out_h1
//       = 0.138498562 × 0.593269992
//       = 0.082167041
// In a batch, what belongs to the second pattern is marked as in E(2).
import { html } from "./dom.js";
import { STAGE } from "./step-stages.js";

const MATHML_NAMESPACE = "http://www.w3.org/1998/Math/MathML";

const NUMBER = /-?\d[\d.,]*(?:e[+-]\d+)?/u;
const SYMBOL = /(?<base>\p{L}+)_?(?<subscript>[a-z]*\d+|last)?(?<superscript>\(\w\))?/u;
const DERIVATIVE = /∂(?<of>[^/]+)\/∂(?<by>\w+)/u;
const TOKEN = new RegExp(`(?<number>${NUMBER.source})|${DERIVATIVE.source}|${SYMBOL.source}|\\S`, "gu");
const BRACKET_FORMS = { "(": "prefix", ")": "postfix" };
const LETTERS = { momentum: "μ", change: "Δw" };

/** An element for each equation that concerns the pattern with this number. Its numbers wait for their stage. */
export function typesetChain(text, patternNumber, stage) {
  const equations = text.split(/\n(?=\S)/).map((equation) => equation.split(/\s+= /));
  const ofPattern = equations.filter(([unknown]) => concerns(unknown, patternNumber));
  return ofPattern.map((sides) => typesetEquation(sides, stage >= stageOf(sides[0])));
}

function concerns(unknown, patternNumber) {
  const mark = unknown.match(/\((\d+)\)/);
  return mark === null || Number(mark[1]) === patternNumber;
}

function stageOf(unknown) {
  if (unknown.startsWith("δ_o")) return STAGE.outputDeltas;
  if (unknown.startsWith("δ_h")) return STAGE.hiddenDeltas;
  return unknown.startsWith("∂E") ? STAGE.gradients : STAGE.update;
}

function typesetEquation([unknown, ...sides], isReached) {
  const shown = isReached ? sides : [...sides.filter(hasSymbols), "…"];
  const equation = html("div", { class: "equation" }, typeset(unknown), html("div", {}, ...shown.map(typesetSide)));
  equation.classList.toggle("reached", isReached);
  return equation;
}

function hasSymbols(side) {
  return [...side.matchAll(TOKEN)].some(({ groups }) => groups.base || groups.of);
}

/** MathML breaks no lines, so each operator begins a formula of its own. */
function typesetSide(side) {
  const pieces = `= ${side}`.split(/ (?=[+−×] )/);
  return html("span", { class: "side" }, ...pieces.map(typeset));
}

function typeset(text) {
  const formula = mathml("math", ...tokensOf(text));
  formula.setAttribute("displaystyle", true);
  return formula;
}

function tokensOf(text) {
  return [...text.matchAll(TOKEN)].map(({ 0: token, groups }) => {
    if (groups.number) return number(token);
    if (groups.of) return mathml("mfrac", partial(groups.of), partial(groups.by));
    if (token === "′") return mathml("mtext", token);
    return groups.base ? symbol(groups) : operator(token);
  });
}

function number(text) {
  const [digits, power] = text.split("e");
  const signed = (value) => mathml("mn", String(value).replace("-", "−"));
  if (power === undefined) return signed(digits);
  return mathml("mrow", signed(digits), operator("⋅"), mathml("msup", signed(10), signed(Number(power))));
}

function partial(text) {
  return mathml("mrow", mathml("mi", "∂"), ...tokensOf(text));
}

function symbol({ base, subscript, superscript }) {
  if (base === "Σ") return mathml("munder", operator("∑"), mathml("mi", "p"));
  const letter = mathml("mi", LETTERS[base] ?? base);
  const scripts = [subscript, superscript].filter(Boolean).map((script) => mathml("mtext", script));
  if (subscript && superscript) return mathml("msubsup", letter, ...scripts);
  return scripts.length > 0 ? mathml(subscript ? "msub" : "msup", letter, ...scripts) : letter;
}

function operator(sign) {
  const element = mathml("mo", sign);
  element.setAttribute("form", BRACKET_FORMS[sign] ?? "infix"); // wherever it stands in its piece of the formula
  element.setAttribute("stretchy", false);
  return element;
}

function mathml(tag, ...children) {
  const element = document.createElementNS(MATHML_NAMESPACE, tag);
  element.append(...children);
  return element;
}
