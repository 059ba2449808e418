// Grafts some changes of later OMP releases, as their source reads, onto a copy of 18.3.4's bundle. For scripts/fetch-tool.
// The result is a stand-in: it shows that pi-valet survives those changes, and nothing else about a later release.
// Usage: node scripts/make-omp-stand-in.js dist/cli.js
import { readFileSync, rmSync, writeFileSync } from "node:fs";

const path = process.argv[2] ?? "";
let bundle = readFileSync(path, "utf8");

/** @param {RegExp} pattern @param {string} replacement */
function graft(pattern, replacement) {
	if (!pattern.test(bundle)) throw new Error(`The bundle has no ${pattern}`);
	bundle = bundle.replace(pattern, replacement);
}

// 19.2.0 refuses an import graph that names pi-tui. This refuses every package of Pi's, as a later one may.
graft(
	/(let \w+=\w+\.dirname\((\w+)\),(\w+)=\w+\.references;)/,
	'$1for(let {specifier} of $3)if(/^@(earendil-works|mariozechner)\\//.test(specifier))throw Error($2+" imports "+specifier+", which omp no longer provides");',
);

// 18.21.0 has other calls for background jobs, and says in agent_end when a run waits for them.
graft(/\bhasPendingAsyncWork\(\)\{/, "get isRunActive(){");
graft(/\.hasPendingAsyncWork(\?\.)?\(\)/g, ".isRunActive");
graft(/\bsettleAsyncWork\b/g, "waitForRunEnd");
graft(
	/(type:"agent_end",messages:\w+,willContinue:(\w+)\?\.willContinue)/,
	"$1,awaitingAsyncWork:$2?.awaitingAsyncWork",
);

// 19.2.0 refuses --no-tools beside an extension.
graft(/(==="--no-tools"\))\w+\.noTools=!0;/, '$1throw Error("--no-tools cannot be combined with --extension");');

// 19.2.0 rewinds by branching, and gives a reason.
graft(/type:"session_before_branch",/g, '$&reason:"branch",');

// The file may be a hard link to the real release's.
rmSync(path);
writeFileSync(path, bundle);
