package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

var helpFlag = &cli.BoolFlag{Name: "help", Aliases: []string{"h"}, Usage: "print this help"}

func newHelpCommand() *cli.Command {
	return &cli.Command{
		Name:      "help",
		ArgsUsage: "[COMMAND]",
		Usage:     "Print the help of a command",
		Action:    showHelp,
	}
}

func showHelp(c *cli.Context) error {
	if !c.Args().Present() {
		_, err := io.WriteString(c.App.Writer, programHelp(c.App))
		return err
	}
	command, err := findCommand(c.App, c.Args().First())
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.App.Writer, commandHelp(c.App, command))
	return err
}

func programHelp(app *cli.App) string {
	commands := lists.Map(app.VisibleCommands(), func(command *cli.Command) []string { return []string{command.Name, command.Usage} })
	return app.Usage + "\n" +
		section("Usage", "ridgeless COMMAND [flags]") +
		section("Commands", table.InColumns(commands)) +
		section("Flags", flagTable(app.Flags)) +
		"\n\"ridgeless help COMMAND\" says more about one.\n"
}

// commandHelp takes a command's UsageText for its examples.
func commandHelp(app *cli.App, command *cli.Command) string {
	usage := strings.TrimSpace(command.HelpName+" "+command.ArgsUsage) + " [flags]"
	return cmp.Or(command.Description, command.Usage) + "\n" +
		section("Usage", usage) +
		section("Examples", command.UsageText) +
		section("Flags", flagTable(command.Flags)) +
		section("Global flags", flagTable(globalFlags(app)))
}

// section indents a body under its title. Without a body it is empty.
func section(title, body string) string {
	if body == "" {
		return ""
	}
	indented := strings.ReplaceAll(strings.TrimSuffix(body, "\n"), "\n", "\n  ")
	return fmt.Sprintf("\n%s:\n  %s\n", title, indented)
}

func flagTable(flags []cli.Flag) string {
	var rows [][]string
	for _, flag := range flags {
		rows = append(rows, []string{strings.Join(spellings(flag), ", ") + " " + placeholderOf(flag), usageOf(flag)})
	}
	return table.InColumns(rows)
}

// placeholderOf returns the word of a flag's usage that stands between backquotes.
func placeholderOf(flag cli.Flag) string {
	_, rest, _ := strings.Cut(flag.(cli.DocGenerationFlag).GetUsage(), "`")
	placeholder, _, _ := strings.Cut(rest, "`")
	return placeholder
}

func usageOf(flag cli.Flag) string {
	documented := flag.(cli.DocGenerationFlag)
	usage := strings.ReplaceAll(documented.GetUsage(), "`", "")
	switch value := strings.Trim(documented.GetDefaultText(), `"`); value {
	case "", "0", "false":
		return usage
	default:
		return fmt.Sprintf("%s (default %s)", usage, value)
	}
}
