import { getViewportForBounds, useReactFlow, type Rect } from "@xyflow/react";
import { useEffect, useRef, type RefObject } from "react";
import type { Scene, SceneNode } from "./protocol";

export const LEAST_ZOOM = 0.15;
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

  function reveal(box: Rect, { clientWidth, clientHeight }: HTMLElement) {
    const { x, y, zoom } = flow.getViewport();
    const within = (offset: number, start: number, size: number, room: number) =>
      Math.max(Math.min(offset, room - (start + size) * zoom), -start * zoom);
    flow.setViewport({
      x: within(x, box.x - MARGIN / 2, box.width + MARGIN, clientWidth),
      y: within(y, box.y - MARGIN / 2, box.height + MARGIN, clientHeight),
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
    if (added.length) reveal(bounds(added, scene), stage.current);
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
