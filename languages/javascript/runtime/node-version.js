// Imported first, so that an older Node does not fail on something that it lacks.

const OLDEST = 26;

if (parseInt(process.versions.node) < OLDEST) {
  console.error(
    `cleave: error: this needs Node.js ${OLDEST} or later, and ${process.execPath} is ${process.version}`,
  );
  process.exit(1);
}
