#include "render/style_sheet.h"

static const char for_text[] =
    ":root { color-scheme: light dark; --paper: #fff; --ink: #1f2328; --quiet: #59636e; --rule: #d1d9e0;\n"
    "  --tint: #f3f6f9; --link: #0969b2 }\n"
    "@media screen and (prefers-color-scheme: dark) {\n"
    "  :root { --paper: #15191e; --ink: #e3e8ee; --quiet: #a3adb8; --rule: #3d444d; --tint: #20262d;\n"
    "    --link: #6cb6ff }\n"
    "}\n"
    "body { max-width: 66rem; margin: 0 auto; padding: 1rem 1rem 4rem; background: var(--paper);\n"
    "  color: var(--ink); font: 16px/1.5 system-ui, Helvetica, Arial, sans-serif;\n"
    "  overflow-wrap: break-word }\n"
    "h1, h2 { margin: 0 0 .6rem; line-height: 1.25 }\n"
    "h1 { font-size: 1.6rem }\n"
    "h2 { font-size: 1.2rem }\n"
    "p { max-width: 52rem; margin: .6rem 0 }\n"
    "a, summary { color: var(--link) }\n"
    "body > .verdict, .finding { max-width: none; padding: .6rem .9rem; border-left: 4px solid #1f83c4;\n"
    "  background: var(--tint) }\n"
    ".finding { border-color: #e69f00 }\n"
    ".note { color: var(--quiet); font-size: .9rem }\n";

static const char for_folds[] =
    "nav { margin: .8rem 0; font-size: .9rem }\n"
    "nav ol { columns: 2 22rem; margin: .2rem 0; padding: 0 }\n"
    "nav li { margin-left: 2em; break-inside: avoid }\n"
    "section { position: relative; margin-top: 1rem; padding-top: 1rem; border-top: 1px solid var(--rule) }\n"
    "summary { width: fit-content; padding: .15rem 0; cursor: pointer }\n"
    "/* A link leads into the fold, which opens it, and scrolls to the heading. */\n"
    ".target { position: absolute; top: 0 }\n";

static const char for_tables[] =
    "figure { margin: 1.5rem 0 }\n"
    "figcaption { margin-bottom: .4rem; font-weight: 600 }\n"
    "summary + figure { margin-top: .5rem }\n"
    "/* A shadow at the edge shows that a table scrolls. */\n"
    "figure div { overflow-x: auto; background:\n"
    "  linear-gradient(var(--paper), var(--paper)) right / 1rem 100% no-repeat local,\n"
    "  linear-gradient(to left, #8888, #8880) right / 1rem calc(100% - 2px) no-repeat }\n"
    "table { border-collapse: collapse; border-block: 1.5px solid var(--ink); font-size: .875rem;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2rem .6rem; text-align: left; vertical-align: top }\n"
    "thead th { border-bottom: 1px solid var(--ink); vertical-align: bottom }\n"
    "td { white-space: pre }\n"
    "td.prose { min-width: 13rem; white-space: pre-wrap; overflow-wrap: anywhere }\n"
    ".number { text-align: right }\n"
    "tr.group { border-top: 1px solid var(--rule) }\n"
    "tbody tr:hover { background: var(--tint) }\n";

static const char for_figures[] =
    ".gallery { display: flex; flex-wrap: wrap; column-gap: 1.5rem }\n"
    ".gallery > figure { width: 100%; margin: .5rem 0 }\n"
    ".gallery > .plot { width: min-content; max-width: 100% }\n"
    ".plot figcaption { margin: 0 8px; font-size: .9rem; font-weight: normal }\n"
    "figure > svg { display: block; color: var(--ink) }\n"
    "svg .paper { fill: var(--paper) }\n"
    "svg .value:hover { fill-opacity: .25 }\n"
    "figure > svg + svg { display: none }\n";

static const char for_quotes[] =
    "blockquote { --gain: 31 131 196; --loss: 230 140 0; max-width: 52rem; margin: .2rem 0;\n"
    "  padding-inline: .8rem; border-inline-start: 3px solid var(--rule); line-height: 1.7;\n"
    "  white-space: pre-wrap; overflow-wrap: anywhere; print-color-adjust: exact }\n"
    "blockquote mark { background: none; color: inherit; text-decoration: underline 2px;\n"
    "  text-underline-offset: .3em }\n"
    "blockquote .margin { color: var(--quiet) }\n"
    "blockquote [title]:hover { outline: 1px solid var(--ink) }\n"
    ".note:has(+ blockquote) { margin: 1rem 0 0; padding-top: .6rem; border-top: 1px solid var(--rule);\n"
    "  color: var(--ink); break-after: avoid }\n"
    ".aside, .note:has(+ .aside) { max-width: 48.4rem; margin: 0 0 0 2rem; padding: .2rem .8rem; border: 0;\n"
    "  background: var(--tint); color: var(--quiet); font-size: .85rem }\n"
    ".note:has(+ .aside) { margin-top: .5rem; font-style: italic }\n"
    ".aside mark { color: var(--ink) }\n"
    ":is(h2, h3):has(+ .note + blockquote) { margin: 1.5rem 0 0; font-size: 1rem }\n";

static const char for_phone[] = "@media screen and (max-width: 560px) {\n"
                                "  body { padding-inline: .6rem; font-size: 15px }\n"
                                "  h1 { font-size: 1.3rem }\n"
                                "  nav li, summary { padding-block: .3rem }\n"
                                "  table { font-size: .75rem }\n"
                                "  th, td { padding-inline: .3rem }\n"
                                "  td:not(.number, .short) { white-space: pre-wrap }\n"
                                "  .gallery > .plot { width: 100% }\n"
                                "  figure > svg { display: none }\n"
                                "  figure > svg + svg { display: block; width: 100%; height: auto }\n"
                                "}\n";

static const char for_print[] = "@media print {\n"
                                "  body { padding: 0; font-size: 13px }\n"
                                "  details::details-content { display: block; content-visibility: visible }\n"
                                "  section summary { display: none }\n"
                                "  h2, summary, figcaption { break-after: avoid }\n"
                                "  .plot, tr { break-inside: avoid }\n"
                                "  .gallery { display: block }\n"
                                "  figure div { overflow: visible; background: none }\n"
                                "  table { font-size: .65rem }\n"
                                "  th, td { padding-inline: .3rem }\n"
                                "  td, td.prose { min-width: 0; white-space: pre-wrap }\n"
                                "}\n";

void et_put_style_sheet(et_output *out)
{
    static const char *const parts[] = {for_text,   for_folds, for_tables, for_figures,
                                        for_quotes, for_phone, for_print};
    et_put(out, "<style>\n");
    for (size_t i = 0; i < ET_LENGTH(parts); i++)
        et_put(out, parts[i]);
    et_put(out, "</style>\n");
}
