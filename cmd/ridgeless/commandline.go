package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A commandLine is the user's words, sorted by their role. Users put flags
// anywhere, while package cli takes those after an argument for arguments.
type commandLine struct {
	app         *cli.App
	command     *cli.Command // nil if none is named
	globalFlags []string
	flags       []string
	arguments   []string
	wantsHelp   bool
	flagsEnded  bool   // by "--"
	awaited     string // the name of a last flag that lacks its value
}

func readCommandLine(app *cli.App, words []string) (*commandLine, error) {
	line := &commandLine{app: app}
	for _, word := range words {
		if err := line.add(word); err != nil {
			return nil, err
		}
	}
	return line, nil
}

func (l *commandLine) add(word string) error {
	switch {
	case l.awaited != "": // whatever it looks like: -1, - and --qos=high are values
		l.keepFlag(l.awaited, "="+word)
		l.awaited = ""
	case word == "--" && !l.flagsEnded:
		l.flagsEnded = true
	case l.isFlag(word):
		return l.addFlag(word)
	case l.command == nil:
		return l.setCommand(word)
	default:
		l.arguments = append(l.arguments, word)
	}
	return nil
}

func (l *commandLine) isFlag(word string) bool {
	return !l.flagsEnded && strings.HasPrefix(word, "-") && word != "-"
}

func (l *commandLine) setCommand(name string) (err error) {
	l.command, err = findCommand(l.app, name)
	if err == nil && l.command.SkipFlagParsing {
		l.flagsEnded = true
	}
	return err
}

func (l *commandLine) addFlag(word string) error {
	spelling, value, hasValue := strings.Cut(word, "=")
	flag := findFlag(l.knownFlags(), spelling)
	switch {
	case flag == nil:
		return badinput.Errorf("unknown flag: %s%s", spelling, suggestFlag(l.knownFlags(), spelling))
	case flag == helpFlag:
		l.wantsHelp = true
	case hasValue:
		l.keepFlag(nameOf(flag), "="+value)
	case takesValue(flag):
		l.awaited = nameOf(flag)
	default:
		l.keepFlag(nameOf(flag), "")
	}
	return nil
}

// keepFlag files a flag with its owner: the program, or the command.
func (l *commandLine) keepFlag(name, assignment string) {
	if findFlag(l.app.Flags, "--"+name) != nil {
		l.globalFlags = append(l.globalFlags, "--"+name+assignment)
	} else {
		l.flags = append(l.flags, "--"+name+assignment)
	}
}

// knownFlags returns the flags that may come next.
func (l *commandLine) knownFlags() []cli.Flag {
	if l.command == nil {
		return l.app.Flags
	}
	return slices.Concat(l.command.Flags, globalFlags(l.app))
}

// checkRepeats refuses two values for a flag that takes one, since the first would be dropped.
func (l *commandLine) checkRepeats() error {
	values := map[string]string{}
	for _, word := range slices.Concat(l.globalFlags, l.flags) {
		name, value, hasValue := strings.Cut(word, "=")
		if !hasValue {
			value = "true"
		}
		if key, setting, isSetting := strings.Cut(value, "="); name == "--set" && isSetting {
			name, value = "--set "+strings.TrimSpace(key), strings.TrimSpace(setting)
		} else if isRepeatable(findFlag(l.knownFlags(), name)) {
			continue
		}
		if first, seen := values[name]; seen && first != value {
			hint := ""
			if name == "--y" {
				hint = "; a file of covariates goes to --covariates"
			}
			return badinput.Errorf("%s takes one value, and got both %q and %q%s", name, first, value, hint)
		}
		values[name] = value
	}
	return nil
}

// inOrder returns the words in the order that package cli needs.
func (l *commandLine) inOrder() []string {
	program := append([]string{l.app.Name}, l.globalFlags...)
	switch {
	case l.command == nil:
		return program
	case l.wantsHelp:
		return append(program, "help", l.command.Name)
	case l.command.SkipFlagParsing:
		return slices.Concat(program, []string{l.command.Name}, l.arguments)
	}
	return slices.Concat(program, []string{l.command.Name}, l.flags, []string{"--"}, l.arguments)
}

func findCommand(app *cli.App, name string) (*cli.Command, error) {
	if command := app.Command(name); command != nil {
		return command, nil
	}
	names := lists.Map(app.VisibleCommands(), func(command *cli.Command) string { return command.Name })
	return nil, badinput.Errorf("unknown command %q%s", name, suggest(name, names))
}

func suggestFlag(flags []cli.Flag, mistyped string) string {
	suggestion := suggest(strings.TrimLeft(mistyped, "-"), lists.Map(flags, nameOf))
	return strings.Replace(suggestion, `"`, `"--`, 1)
}

// suggest ends a message with the name that a word begins, or else with one that it resembles.
func suggest(word string, names []string) string {
	for _, name := range names {
		if word != "" && strings.HasPrefix(name, word) {
			return settings.Suggest(name, names)
		}
	}
	return settings.Suggest(word, names)
}

// arguments checks the number of a command's arguments, with a message that says what they are.
func arguments(least, most int, what string) cli.BeforeFunc {
	return func(c *cli.Context) error {
		if c.NArg() < least || c.NArg() > most {
			return badinput.Errorf("%s takes %s; it got %d", c.Command.Name, what, c.NArg())
		}
		return nil
	}
}
