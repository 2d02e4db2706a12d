// Mocha takes only one reporter, which stays the project's. So this module, loaded with --require, listens to the runner itself.
"use strict";
const roll = require("./roll.cjs");

// A Mocha that a test starts, or a worker of --parallel, inherits this and writes nothing.
const taken = "TILLGREEN_ROLL";

function listen(runner) {
  const write = roll.open("mocha");
  const failed = new Set();
  const nameOf = (test) => test.titlePath().filter(Boolean).join(roll.separator);
  runner.on("pass", (test) => write({ name: nameOf(test), status: "pass" }));
  runner.on("pending", (test) => write({ name: nameOf(test), status: "skip" }));
  runner.on("fail", (test, error) => {
    const isHook = test.type === "hook";
    // A test can fail twice, and an "after" hook fails when its tests have been counted.
    const uncounted = failed.has(test) || (isHook && test.title.startsWith('"after'));
    failed.add(test);
    write({ name: nameOf(test), status: "fail", unlisted: isHook || uncounted, uncounted, message: roll.describe(error) });
  });
  runner.on("end", () => write({ ended: true }));
}

function loadedMocha() {
  for (const file of Object.keys(require.cache)) {
    const found = /[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/.test(file) && require.cache[file].exports;
    if (found && found.prototype && found.Runnable && found.Runnable.prototype.titlePath) {
      return found;
    }
  }
}

const Mocha = loadedMocha();
if (Mocha && process.env[taken] !== __dirname) {
  const run = Mocha.prototype.run;
  process.env[taken] = __dirname;
  Mocha.prototype.run = function () {
    // A run that a test starts in this process is that test's business.
    Mocha.prototype.run = run;
    const runner = run.apply(this, arguments);
    listen(runner);
    return runner;
  };
}
