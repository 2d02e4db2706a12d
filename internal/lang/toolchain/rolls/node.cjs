// A reporter for node:test that prints nothing.
"use strict";
const { resolve } = require("path");
const roll = require("./roll.cjs");

function entryOf(passed, data, name, hasChildren) {
  const { type, error } = data.details;
  const entry = { name, status: passed ? "pass" : "fail" };
  if (data.skip !== undefined || data.todo !== undefined) {
    entry.status = "skip";
  }
  if (entry.status === "fail" && error && error.failureType !== "subtestsFailed") {
    entry.message = roll.describe(error.cause || error);
  }
  // A file is reported as a test if it crashed or has none.
  const isFile = data.nesting === 0 && (data.file ? resolve(data.name) === data.file : /^\/.*\.[cm]?[jt]s$/.test(data.name));
  entry.unlisted = hasChildren || isFile || type === "suite";
  entry.uncounted = type === "suite" || (isFile && passed);
  return entry;
}

module.exports = async function* (events) {
  const write = roll.open("node:test");
  // Tests start and end in the order of their definition, however they ran.
  const open = [];
  for await (const { type, data } of events) {
    if (type === "test:start") {
      open.length = Math.min(open.length, data.nesting);
      open.forEach((parent) => (parent.hasChildren = true));
      open.push({ name: data.name, hasChildren: false });
    } else if (type === "test:pass" || type === "test:fail") {
      const titles = open.slice(0, data.nesting).map((parent) => parent.name);
      const own = open[data.nesting];
      write(entryOf(type === "test:pass", data, [...titles, data.name].join(roll.separator), Boolean(own && own.hasChildren)));
    }
  }
  write({ ended: true });
};
