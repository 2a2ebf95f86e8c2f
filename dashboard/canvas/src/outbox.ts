import { useEffect, useMemo, useRef, useState } from "react";
import { edgeId } from "./graph";
import type { Edit, Numbered, Scene, SceneNode } from "./protocol";

/**
 * Edits show at once, and go with every message until a scene confirms them. Nothing is posted
 * while `held`, so a whole drag is one message and one step to undo.
 */
export function useOutbox(scene: Scene, post: (events: Numbered[]) => void, held: boolean) {
  const [events, setEvents] = useState<Numbered[]>([]);
  const posted = useRef(0);
  const waiting = useMemo(() => events.filter((x) => x.number > scene.confirmed), [events, scene]);
  const shown = useMemo(() => waiting.reduce(anticipated, scene), [waiting, scene]);

  useEffect(() => {
    const last = waiting.at(-1)?.number ?? 0;
    if (!held && last > posted.current) {
      posted.current = last;
      post(waiting);
    }
  });

  function send(event: Edit) {
    setEvents((old) => {
      const last = old.at(-1);
      const number = Math.max(last?.number ?? 0, scene.confirmed) + 1;
      const continues =
        held && last && last.number > posted.current && last.event.type === event.type;
      const kept = continues && ["move", "select"].includes(event.type) ? old.slice(0, -1) : old;
      return [...kept.filter((x) => x.number > scene.confirmed), { number, event }];
    });
  }

  return { shown, send, busy: waiting.length > 0 };
}

/** A guess at Python's answer, good enough to show until the answer comes. */
function anticipated(scene: Scene, { number, event }: Numbered): Scene {
  switch (event.type) {
    case "select":
      return { ...scene, selection: event.names };
    case "move": {
      const places = new Map(event.places);
      const moved = (node: SceneNode) => ({ ...node, place: places.get(node.name) ?? node.place });
      return { ...scene, nodes: scene.nodes.map(moved) };
    }
    case "add": {
      const blank = { name: `\0${number}`, settings: "", shape: "", problems: [] };
      const node: SceneNode = { ...blank, role: "awaited", title: event.kind, place: event.at };
      return { ...scene, nodes: [...scene.nodes, node], selection: [] };
    }
    case "connect":
      return { ...scene, connections: [...scene.connections, event.connection] };
    case "disconnect": {
      const gone = event.connections.map(edgeId);
      return { ...scene, connections: scene.connections.filter((x) => !gone.includes(edgeId(x))) };
    }
    case "cut":
    case "delete": {
      const stays = (node: SceneNode) =>
        node.role !== "layer" || !scene.selection.includes(node.name);
      const canPaste = scene.canPaste || event.type === "cut";
      return { ...scene, nodes: scene.nodes.filter(stays), canPaste };
    }
    case "copy":
      return { ...scene, canPaste: true };
    case "append":
    case "paste":
    case "duplicate":
      return { ...scene, selection: [] };
    default:
      return scene;
  }
}
