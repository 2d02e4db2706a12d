// A Jest reporter that prints nothing.
"use strict";
const roll = require("./roll.cjs");

const statuses = { passed: "pass", failed: "fail" };

module.exports = class {
  onRunStart() {
    this.write = roll.open("jest");
  }

  onTestResult(_, file) {
    const project = file.displayName && (file.displayName.name || file.displayName);
    for (const test of file.testResults) {
      this.write({
        project,
        suite: file.testFilePath,
        name: test.ancestorTitles.filter(Boolean).concat(test.title).join(roll.separator),
        status: statuses[test.status] || "skip",
        message: roll.describe((test.failureMessages || []).join("\n")),
      });
    }
    if (file.testExecError) {
      this.write({ suite: file.testFilePath, status: "fail", unlisted: true, uncounted: true, message: roll.describe(file.testExecError) });
    }
  }

  onRunComplete() {
    this.write({ ended: true });
  }
};
