import { getViewportForBounds, useReactFlow, type Rect } from "@xyflow/react";
import { useEffect, useRef, type RefObject } from "react";
import type { Scene, SceneNode } from "./protocol";

export const LEAST_ZOOM = 0.15;
const LEAST_LEGIBLE_ZOOM = 0.6;
const MARGIN = 16;

/** The view moves only when asked to, or just enough to show a new layer that lies outside it. */
export function useFraming(scene: Scene, stage: RefObject<HTMLElement | null>) {
  const flow = useReactFlow();
  const seen = useRef<Scene>(undefined);

  function fit() {
    if (!stage.current) return;
    const { clientWidth: width, clientHeight: height } = stage.current;
    const box = bounds(scene.nodes, scene);
    const most = scene.editing ? 1 : 1.3;
    flow.setViewport(getViewportForBounds(box, width, height, LEAST_ZOOM, most, `${MARGIN}px`));
  }

  /** What was in view stays in view, unless that would make it too small to read. */
  function reveal(added: SceneNode[], { clientWidth: width, clientHeight: height }: HTMLElement) {
    const view = flow.getViewport();
    const inView = (node: SceneNode) => {
      const box = bounds([node], scene);
      const [left, top] = [view.x + box.x * view.zoom, view.y + box.y * view.zoom];
      const [right, bottom] = [left + box.width * view.zoom, top + box.height * view.zoom];
      return left >= 0 && top >= 0 && right <= width && bottom <= height;
    };
    if (added.every(inView)) return;
    const both = bounds([...added, ...scene.nodes.filter(inView)], scene);
    const fitting = Math.min(width / (both.width + MARGIN), height / (both.height + MARGIN));
    const keepsBoth = fitting >= Math.min(LEAST_LEGIBLE_ZOOM, view.zoom);
    const zoom = keepsBoth ? Math.min(fitting, view.zoom) : view.zoom;
    const box = keepsBoth ? both : bounds(added, scene);
    const within = (offset: number, start: number, size: number, room: number) =>
      Math.max(Math.min(offset, room - (start + size) * zoom), -start * zoom);
    flow.setViewport({
      x: within(view.x, box.x - MARGIN / 2, box.width + MARGIN, width),
      y: within(view.y, box.y - MARGIN / 2, box.height + MARGIN, height),
      zoom,
    });
  }

  useEffect(() => {
    if (!flow.viewportInitialized || !stage.current) return;
    const before = seen.current;
    seen.current = scene;
    if (before?.framing !== scene.framing || before.editing !== scene.editing) return fit();
    const known = new Set(before.nodes.map(({ name }) => name));
    const added = scene.nodes.filter(({ name }) => !known.has(name));
    reveal(added, stage.current);
  }, [scene, flow.viewportInitialized]);

  return fit;
}

function bounds(nodes: SceneNode[], { nodeSize: [width, height] }: Scene): Rect {
  const xs = nodes.map(({ place }) => place[0]);
  const ys = nodes.map(({ place }) => place[1]);
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return {
    x: left - width / 2,
    y: top - height / 2,
    width: Math.max(...xs) - left + width,
    height: Math.max(...ys) - top + height,
  };
}
