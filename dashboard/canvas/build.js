// Builds the bundle that the Python package ships. With --check, compares it instead.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const BUNDLE = "../layerbook_dashboard/canvas/bundle";
// This package holds no licence file. It comes from React's repository, under React's licence.
const LICENSED_WITH = { "node_modules/react-compiler-runtime": "node_modules/react" };

const { outputFiles, metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "canvas" },
    { in: "src/canvas.css", out: "canvas" },
  ],
  outdir: BUNDLE,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  // Streamlit would take a text of one line for a file's path.
  banner: { js: banner(), css: banner() },
  metafile: true,
  write: false,
});

function banner() {
  return "/* Built from dashboard/canvas. Third-party licences are in NOTICES.txt. */";
}

function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const licensed = LICENSED_WITH[folder] ?? folder;
  const licence = readdirSync(licensed).find((file) => /^licen[cs]e/i.test(file));
  return `${name} ${version}\n\n${readFileSync(join(licensed, licence), "utf8").trim()}\n`;
}

const packages = new Set(
  Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/.*node_modules\/(?:@.+?\/)?[^/]+/) ?? [],
  ),
);
const files = [
  ...outputFiles.map(({ path, text }) => [basename(path), text]),
  [
    "NOTICES.txt",
    [...packages]
      .sort()
      .map(notice)
      .join(`\n${"-".repeat(80)}\n\n`),
  ],
];

for (const [name, text] of files) {
  const path = join(BUNDLE, name);
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${name} does not match its source. Run "npm run build" in dashboard/canvas.`);
    process.exitCode = 1;
  }
}
