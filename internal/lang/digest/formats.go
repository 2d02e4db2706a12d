package digest

// format reads the output of one tool, or of a family that prints alike.
type format interface {
	// line reports whether the line is this format's, in which case no other sees it.
	// Nearly every line is offered to every format, so a miss must be cheap.
	line(text string) bool
	// end is called after the last line.
	end()
}

// newFormats lists the formats. The more particular come first.
func newFormats(found *findings, printed *printedXML) []format {
	pen := func() *recorder { return &recorder{findings: found} }
	return []format{
		&goJSON{recorder: pen()},
		&goTest{recorder: pen()},
		&pytest{recorder: pen()},
		&unittest{recorder: pen()},
		&nextest{recorder: pen()},
		&denoTest{recorder: pen()},
		&bunTest{recorder: pen()},
		&denoTools{recorder: pen()},
		&cargoTest{recorder: pen()},
		&ctest{recorder: pen()},
		&meson{recorder: pen()},
		&bazel{recorder: pen()},
		&exunit{recorder: pen()},
		&dotnetTest{recorder: pen()},
		&dartTest{recorder: pen()},
		&xctest{recorder: pen()},
		&swiftTesting{recorder: pen()},
		&zigTest{recorder: pen()},
		&msbuild{recorder: pen()},
		&elixirc{recorder: pen()},
		&dartAnalyze{recorder: pen()},
		&gtest{recorder: pen()},
		&vitest{recorder: pen()},
		&jest{recorder: pen()},
		&nodeSpec{recorder: pen()},
		&tap{recorder: pen()},
		&junit{recorder: pen()},
		&phpError{recorder: pen()},
		&phpunit{recorder: pen()},
		&minitest{recorder: pen()},
		&testUnit{recorder: pen()},
		&mocha{recorder: pen()},
		&rspec{recorder: pen()},
		printed,
		&printedJSON{recorder: pen()},
		&rubyError{recorder: pen()},
		&rubocop{recorder: pen()},
		&phpTables{recorder: pen()},
		&rustc{recorder: pen()},
		&eslint{recorder: pen()},
		&biome{recorder: pen()},
		&oxlint{recorder: pen()},
		&annotations{recorder: pen()},
		&formatters{recorder: pen()},
		&diagnostics{recorder: pen()},
		&missing{recorder: pen()},
		&shellRunner{recorder: pen()},
	}
}
