// A scene in React Flow's terms.
import type { Edge, Node } from "@xyflow/react";
import type { Connection, Scene, SceneNode } from "./protocol";
import { detour } from "./routing";

/** The first error is `explained` without being asked. */
export type Card = Node<SceneNode & { explained: boolean }, "card">;
export type Wire = Edge<{ connection: Connection; shape: string; lane?: number }, "wire">;

// Ids end up in CSS selectors and may not be empty, while a layer's name may be any text.
export const nodeId = (name: string) => `node:${encodeURIComponent(name)}`;
export const nodeName = (id: string) => decodeURIComponent(id.slice("node:".length));
export const edgeId = (connection: Connection) => connection.map(nodeId).join(" ");

export function cards({ nodes, nodeSize: [width, height], selection }: Scene): Card[] {
  const explained = nodes.find((node) => node.problems[0]?.severity === "error");
  return nodes.map((node) => ({
    id: nodeId(node.name),
    type: "card",
    position: { x: node.place[0], y: node.place[1] },
    width,
    height,
    measured: { width, height },
    selected: selection.includes(node.name),
    className: node.role,
    ariaLabel: `${node.title} ${node.name}`.trim(),
    data: { ...node, explained: node === explained },
  }));
}

export function wires(scene: Scene, marked: string | undefined): Wire[] {
  const nodes = new Map(scene.nodes.map((node) => [node.name, node]));
  const distinct = new Map(scene.connections.map((x) => [edgeId(x), x]));
  return [...distinct].flatMap(([id, connection]) => {
    const [source, target] = connection.map((name) => nodes.get(name));
    if (!source || !target) return [];
    return {
      id,
      type: "wire",
      source: nodeId(source.name),
      target: nodeId(target.name),
      selectable: false,
      className: id === marked ? "marked" : "",
      ariaLabel: `From ${source.name} to ${target.name || "the output"}`,
      data: { connection, shape: source.shape, lane: detour(scene, source.place, target.place) },
    };
  });
}
