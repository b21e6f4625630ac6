// What both Node servers share. Each is run as `SCRIPT FD JOURNAL MODEL_URL`.
import {appendFileSync} from 'node:fs';

const [fd, journal, modelUrl] = process.argv.slice(2);
export {modelUrl};

export function noteTool(name) {
  appendFileSync(journal, JSON.stringify({kind: 'tool', name}) + '\n');
}

export function serve(app) {
  process.stdin.on('end', () => process.exit()).resume();
  app.listen({fd: Number(fd)});
}
