import {
  Background,
  ReactFlow,
  SelectionMode,
  type NodeOrigin,
  type OnNodesChange,
} from "@xyflow/react";
import { useMemo, useRef, useState } from "react";
import { LEAST_ZOOM } from "./framing";
import { cards, nodeName, wires, type Card, type Wire } from "./graph";
import type { Connection, Edit, Scene } from "./protocol";
import { edgeTypes, nodeTypes } from "./shapes";

const CENTRE: NodeOrigin = [0.5, 0.5];
const ADDING_KEYS = ["Shift", "Control", "Meta"];

type Props = {
  scene: Scene;
  marked: string | undefined;
  send: (edit: Edit) => void;
  onChoose: (connection: Connection | undefined) => void;
};

/** React Flow, with every change that it proposes turned into an edit. */
export function Stage({ scene, marked, send, onChoose }: Props) {
  const nodes = useMemo(() => cards(scene), [scene]);
  const edges = useMemo(() => wires(scene, marked), [scene, marked]);
  const [connecting, setConnecting] = useState(false);
  // Several changes may come before the next render.
  const latest = useRef(nodes);
  latest.current = nodes;

  function select(names: string[]) {
    onChoose(undefined);
    send({ type: "select", names });
  }

  const onNodesChange: OnNodesChange<Card> = (changes) => {
    const before = latest.current;
    const after = (latest.current = changes.applyTo(before));
    const differs = (read: (node: Card | undefined) => unknown) =>
      after.some((node, index) => read(node) !== read(before[index]));
    const selected = after.filter((node) => node.selected);
    if (differs((node) => node?.selected)) select(selected.map((node) => node.data.name));
    if (differs((node) => node && place(node).join())) {
      const moved = after.filter((node, index) => node.selected || node !== before[index]);
      send({ type: "move", places: moved.map((node) => [node.data.name, place(node)]) });
    }
  };

  return (
    <ReactFlow<Card, Wire>
      className={connecting ? "connecting" : ""}
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      nodeOrigin={CENTRE}
      onNodesChange={onNodesChange}
      onNodeClick={(event, node) => {
        const adds = event.shiftKey || event.ctrlKey || event.metaKey;
        if (!adds && node.selected && scene.selection.length > 1) select([node.data.name]);
      }}
      onEdgeClick={(_, edge) => {
        if (!scene.editing) return;
        if (scene.selection.length) select([]);
        onChoose(edge.data?.connection);
      }}
      onPaneClick={() => onChoose(undefined)}
      onConnect={({ source, target }) =>
        send({ type: "connect", connection: [nodeName(source), nodeName(target)] })
      }
      onConnectStart={() => setConnecting(true)}
      onConnectEnd={() => setConnecting(false)}
      isValidConnection={({ source, target }) => source !== target}
      nodesDraggable={scene.editing}
      nodesConnectable={scene.editing}
      nodesFocusable={scene.editing}
      elementsSelectable={scene.editing}
      edgesFocusable={false}
      // Raised, a connection would take the clicks meant for a node under it.
      elevateEdgesOnSelect={false}
      connectOnClick={false}
      deleteKeyCode={null}
      multiSelectionKeyCode={ADDING_KEYS}
      selectionMode={SelectionMode.Partial}
      minZoom={LEAST_ZOOM}
      zoomOnDoubleClick={false}
      // The plain wheel scrolls the page, as it does everywhere else on it.
      zoomOnScroll={false}
      preventScrolling={false}
    >
      <Background gap={18} size={1.5} />
    </ReactFlow>
  );
}

function place({ position }: Card): [number, number] {
  return [Math.round(position.x), Math.round(position.y)];
}
