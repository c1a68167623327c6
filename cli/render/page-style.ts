export const PAGE_STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --line: #e1e4e9; --ink: #1c2128; --quiet: #626b77;
  --bad: #c22531; --warn: #8f5b00; --good: #18753a; --info: #0b62c4; }
@media (prefers-color-scheme: dark) { :root { --page: #0f1216; --card: #171b21; --line: #2a3039; --ink: #e3e8ee;
  --quiet: #929ca9; --bad: #ff8078; --warn: #e6b450; --good: #5cd07c; --info: #6cb3ff; } }
* { box-sizing: border-box; }
body { max-width: 1280px; margin: 0 auto; padding: 24px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif; }
article { margin-bottom: 28px; }
header, ul { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin: 0; padding: 0; list-style: none; }
header p { margin: 0 0 0 auto; }
h1 { margin: 0 8px 0 0; font-size: 22px; overflow-wrap: anywhere; }
h2 { margin: 20px 0 8px; font-size: 15px; }
h2 span { margin-left: 4px; color: var(--quiet); font-weight: 400; }
li, .state bdi { display: inline-block; padding: 1px 10px; border-radius: 12px; font-weight: 600;
  background: color-mix(in srgb, currentColor 13%, transparent); }
li { padding: 3px 12px; border-radius: 14px; }
aside { margin-top: 10px; padding: 8px 12px; border-left: 3px solid; background: var(--card); overflow-wrap: anywhere; }
.scroll { max-height: 80vh; overflow: auto; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
table { width: 100%; border-spacing: 0; }
th, td { padding: 7px 10px; text-align: left; vertical-align: baseline; white-space: nowrap; }
th { position: sticky; top: 0; background: var(--card); color: var(--quiet); font-size: 12px; font-weight: 600;
  border-bottom: 1px solid var(--line); }
tr + tr td { border-top: 1px solid var(--line); }
td { max-width: 300px; overflow: hidden; text-overflow: ellipsis; }
.branch, .distance, .id { font: 13px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
td.text { width: 100%; min-width: 260px; max-width: none; white-space: normal; overflow-wrap: anywhere; }
summary { cursor: pointer; } summary::marker { color: var(--quiet); }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 4px 14px; margin: 10px 0 4px; }
dt { color: var(--quiet); }
dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
blockquote { margin: 0; padding-left: 10px; border-left: 3px solid var(--line); }
code { font: 13px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; user-select: all; }
.steps { margin: 8px 10px 0; }
footer { font-size: 12px; }
.bad { color: var(--bad); } .warn { color: var(--warn); } .good { color: var(--good); }
.info { color: var(--info); } .quiet { color: var(--quiet); }
@media (max-width: 720px) { body { padding: 14px; } thead { display: none; } table, tbody { display: block; }
  tr { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 10px; padding: 8px 10px; }
  tr + tr { border-top: 1px solid var(--line); } td, tr + tr td { padding: 0; border: 0; } header p { margin: 0; } }
@media print { .scroll { max-height: none; } }
`;
