// A connection that would hide behind nodes, as a skip or a cycle may, goes round their left.
import type { Point, Scene } from "./protocol";

const CLEARANCE = 18;
const BEND = 7;

/** How far left the connection has to go, if the direct way is blocked. */
export function detour({ nodes, nodeSize: [width, height] }: Scene, from: Point, to: Point) {
  const [[x0, y0], [x1, y1]] = [from, to];
  const isOnLine = ([x, y]: Point) =>
    (y - y0) * (y - y1) < 0 && Math.abs(x0 + ((x1 - x0) * (y - y0)) / (y1 - y0) - x) < width / 2;
  const blocking = nodes.map(({ place }) => place).filter(isOnLine);
  const turnsBack = y1 < y0 - height && Math.abs(x1 - x0) < width;
  if (!blocking.length && !turnsBack) return undefined;
  return Math.min(x0, x1, ...blocking.map(([x]) => x)) - width / 2 - CLEARANCE;
}

/** The path through `lane`, and where its label goes. */
export function detourPath([x0, y0]: Point, [x1, y1]: Point, lane: number) {
  const [leave, arrive] = [y0 + BEND, y1 - BEND];
  const onward = Math.sign(arrive - leave) * BEND;
  const path = `M${x0},${y0} q0,${BEND} ${-BEND},${BEND} H${lane + BEND}
    q${-BEND},0 ${-BEND},${onward} V${arrive - onward} q0,${onward} ${BEND},${onward}
    H${x1 - BEND} q${BEND},0 ${BEND},${BEND}`;
  return [path, lane, (y0 + y1) / 2] as const;
}
