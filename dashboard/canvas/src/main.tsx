import { ReactFlowProvider } from "@xyflow/react";
import { createRoot, type Root } from "react-dom/client";
import { Editor } from "./Editor";
import type { Numbered, Scene } from "./protocol";

type Component = {
  data: Scene;
  parentElement: ShadowRoot;
  setStateValue: (name: "events", value: Numbered[]) => void;
};

const roots = new WeakMap<ShadowRoot, Root>();

/** Streamlit calls this with every new scene, and the last result when the canvas goes. */
export default function render({ data, parentElement, setStateValue }: Component) {
  const root =
    roots.get(parentElement) ??
    createRoot(parentElement.appendChild(document.createElement("div")));
  roots.set(parentElement, root);
  root.render(
    <ReactFlowProvider>
      <Editor scene={data} post={(events) => setStateValue("events", events)} />
    </ReactFlowProvider>,
  );
  return () => {
    roots.delete(parentElement);
    root.unmount();
  };
}
