// Writes each test's result to a new file in this folder. A failure to write leaves the run as it is.
"use strict";
// Tests may replace these while their results are reported.
const { openSync, writeSync } = require("fs");
const { stringify } = JSON;
const { join } = require("path");
const { randomBytes } = require("crypto");

const maxMessage = 20000;

exports.separator = " › ";

exports.open = function (runner) {
  let file;
  function write(entry) {
    try {
      if (file === undefined) {
        file = openSync(join(__dirname, runner + "-" + randomBytes(8).toString("hex") + ".roll"), "wx");
      }
      writeSync(file, stringify(entry) + "\n");
    } catch (_) {
      file = -1;
    }
  }
  write({ runner });
  return write;
};

// describe returns the text of whatever a test threw.
exports.describe = function (error) {
  if (typeof error === "string") {
    return error.slice(0, maxMessage);
  }
  const message = error && typeof error.message === "string" ? error.message : "";
  const stack = error && typeof error.stack === "string" ? error.stack : "";
  return (stack.includes(message) ? stack : message + "\n" + stack).slice(0, maxMessage);
};
