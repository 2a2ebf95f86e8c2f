// A scene in React Flow's terms.
import type { Edge, Node } from "@xyflow/react";
import type { Connection, Scene, SceneNode } from "./protocol";

type Extras = {
  width: number;
  /** The first error is spelled out without being asked. */
  explained: boolean;
  /** Whether a note on the right would cover another node. */
  hasNeighbour: boolean;
};
export type Card = Node<SceneNode & Extras, "card">;
export type Wire = Edge<{ connection: Connection; shape: string }, "wire">;

// Ids end up in CSS selectors and may not be empty, while a layer's name may be any text.
export const nodeId = (name: string) => `node:${encodeURIComponent(name)}`;
export const nodeName = (id: string) => decodeURIComponent(id.slice("node:".length));
export const edgeId = (connection: Connection) => connection.map(nodeId).join(" ");

export function cards({ nodes, nodeSize: [width, height], selection }: Scene): Card[] {
  const explained = nodes.find((node) => node.problems[0]?.severity === "error");
  const hasNeighbour = ({ place: [x, y] }: SceneNode) =>
    nodes.some(({ place }) => place[0] > x + width / 2 && Math.abs(place[1] - y) < height);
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
    data: {
      ...node,
      explained: node === explained,
      width,
      hasNeighbour: node.problems.length > 0 && hasNeighbour(node),
    },
  }));
}

export function wires({ nodes, connections }: Scene, marked: string | undefined): Wire[] {
  const shapes = new Map(nodes.map((node) => [node.name, node.shape]));
  const distinct = new Map(connections.map((connection) => [edgeId(connection), connection]));
  return [...distinct]
    .filter(([, connection]) => connection.every((name) => shapes.has(name)))
    .map(([id, [source, target]]) => ({
      id,
      type: "wire",
      source: nodeId(source),
      target: nodeId(target),
      selectable: false,
      className: id === marked ? "marked" : "",
      ariaLabel: `From ${source} to ${target || "the output"}`,
      data: { connection: [source, target], shape: shapes.get(source) ?? "" },
    }));
}
