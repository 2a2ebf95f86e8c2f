const STROKES = {
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H6",
  redo: "m10 3 3 3-3 3m3-3H6.5a3.5 3.5 0 0 0 0 7H10",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  paste: "M5.5 3h-2v11h9V3h-2M5.5 2h5v2.5h-5z",
  delete: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  tidy: "M6 2h4v3H6zM2 11h4v3H2zM10 11h4v3h-4zM8 5v3M4 11V8h8v3",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  in: "M3 8h10M8 3v10",
  out: "M3 8h10",
  fine: "m3 8.5 3.5 3.5L13 4.5",
  error: "m4.5 4.5 7 7m0-7-7 7",
  warning: "M8 3v6m0 3.5v.1",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={STROKES[name]} />
    </svg>
  );
}
