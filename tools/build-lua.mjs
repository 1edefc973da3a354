// Compiles the kernel and its Redis entry point into the one script that Redis runs.
//
// Redis runs a script from its first line on every call, and a bundle of modules would take longer
// to set up than a decision takes. So the files are joined into one scope, which means that their
// top-level names must differ, and named numbers are written out where they are used.
import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import tstl from 'typescript-to-lua';

const JOINED = resolve('libs/counters/src/lua/joined.ts');

function withoutImportsAndExports(file) {
  return file.statements
    .filter((node) => !ts.isImportDeclaration(node) && !ts.isExportDeclaration(node))
    .map((node) => node.getText(file).replace(/^export /, ''))
    .join('\n');
}

/** A program lists each file after those that it imports. */
function joinedProgram({ fileNames, options }) {
  const files = ts.createProgram(fileNames, options).getSourceFiles();
  const text = files.filter((file) => !file.isDeclarationFile).map(withoutImportsAndExports);
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === JOINED ? `${text.join('\n')}\nexport {};` : readFile(name));
  const declarations = fileNames.filter((name) => name.endsWith('.d.ts'));
  return ts.createProgram([...declarations, JOINED], options, host);
}

function namedNumber(declaration) {
  const isConstant =
    declaration &&
    ts.isVariableDeclaration(declaration) &&
    declaration.parent.flags & ts.NodeFlags.Const;
  const value = isConstant && declaration.initializer;
  return value && ts.isNumericLiteral(value) ? Number(value.text) : undefined;
}

const writeOutNumbers = {
  visitors: {
    [ts.SyntaxKind.Identifier](node, context) {
      const value = namedNumber(context.checker.getSymbolAtLocation(node)?.valueDeclaration);
      return value === undefined
        ? context.superTransformExpression(node)
        : tstl.createNumericLiteral(value, node);
    },
  },
};

const program = joinedProgram(
  tstl.parseConfigFileWithSystem(resolve('libs/counters/src/lua/tsconfig.json')),
);
let lua;
const { diagnostics } = new tstl.Transpiler().emit({
  program,
  plugins: [writeOutNumbers],
  writeFile: (_path, text) => (lua = text),
});
const faults = [...ts.getPreEmitDiagnostics(program), ...diagnostics];
if (faults.length > 0) {
  console.error(ts.formatDiagnosticsWithColorAndContext(faults, ts.createCompilerHost({})));
  process.exit(1);
}

// The compiler ends a module by returning its exports.
mkdirSync('dist', { recursive: true });
writeFileSync('dist/counters.lua', lua.replace(/return ____exports\n$/, 'return run()\n'));
