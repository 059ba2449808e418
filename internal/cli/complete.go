package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// completeSessions offers every session for a SESSION argument.
func completeSessions(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return completeSessionsThat(anySession)(cmd, args, typed)
}

// completeSessionsThat offers the ids, with their names, of the sessions that a command accepts and was not given yet.
// When none fits, the shell offers files.
func completeSessionsThat(accepts func(index.Session) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var ids []cobra.Completion
		for _, s := range index.PinnedFirst(usersSessions(ignoreWarning)) {
			if strings.HasPrefix(s.ID, typed) && !needsQuoting(s.ID) && !slices.Contains(args, s.ID) && accepts(s) {
				ids = append(ids, cobra.CompletionWithDesc(s.ID, text.Cut(s.Title(), 60)))
			}
		}
		return ids, cobra.ShellCompDirectiveKeepOrder
	}
}

// firstArgument completes only a command's first argument.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func completeProjects(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var projects []cobra.Completion
	for _, s := range usersSessions(ignoreWarning) {
		if project := s.Project(); strings.HasPrefix(project, typed) && !needsQuoting(project) && !slices.Contains(projects, project) {
			projects = append(projects, project)
		}
	}
	return projects, cobra.ShellCompDirectiveKeepOrder
}

// completeListOf completes the last of some choices that are separated by commas.
func completeListOf(choices []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (lists []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, choice := range choices {
			if list := typed[:strings.LastIndexByte(typed, ',')+1] + choice; strings.HasPrefix(list, typed) {
				lists = append(lists, list)
			}
		}
		return lists, cobra.ShellCompDirectiveNoFileComp
	}
}

// needsQuoting marks what must not be offered, since some shells expand their completions.
func needsQuoting(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}

func anySession(index.Session) bool { return true }

func ignoreWarning(error) {}
