// What Python sends (canvas/scene.py) and what it takes back (canvas/events.py).

export type Point = [x: number, y: number];
export type Connection = [source: string, target: string];
export type Finding = { severity: "error" | "warning" | "fine"; message: string };
export type Kind = { title: string; purpose: string };

export type SceneNode = {
  name: string;
  /** "awaited" is a dropped layer that Python has not named yet. */
  role: "input" | "layer" | "output" | "awaited";
  title: string;
  settings: string;
  shape: string;
  place: Point;
  problems: Finding[];
};

export type Scene = {
  nodes: SceneNode[];
  nodeSize: [width: number, height: number];
  connections: Connection[];
  library: Kind[];
  selection: string[];
  verdict: Finding;
  editing: boolean;
  canUndo: boolean;
  canRedo: boolean;
  canPaste: boolean;
  confirmed: number;
  framing: number;
};

export type Command = "copy" | "cut" | "paste" | "duplicate" | "delete" | "tidy" | "undo" | "redo";

export type Edit =
  | { type: "add"; kind: string; at: Point; into: Connection | null }
  | { type: "append"; kind: string; at: Point }
  | { type: "connect"; connection: Connection }
  | { type: "disconnect"; connections: Connection[] }
  | { type: "move"; places: [name: string, place: Point][] }
  | { type: "select"; names: string[] }
  | { type: Command };

export type Numbered = { number: number; event: Edit };
