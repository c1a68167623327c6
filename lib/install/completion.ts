// Each script asks the executable for the candidates, so none of them knows a command or a flag.

/** Under zsh, yargs would add descriptions in a format of its own. */
const ASK = 'env SHELL=sh ZSH_NAME= git-gate --get-yargs-completions git-gate';

/** Git's completion calls `_git_gate`, with the command line in `words` and the subcommand's place in it. */
const FOR_GIT = `_git_gate() {
  __gitcomp_nl "$(${ASK} "\${words[@]:$((\${__git_cmd_idx:-1} + 1)):$((cword - \${__git_cmd_idx:-1}))}" 2>/dev/null)"
}`;

export const SCRIPTS: Record<string, string> = {
  bash: `${FOR_GIT}
__git_gate_main() {
  COMPREPLY=($(compgen -W "$(${ASK} "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F __git_gate_main git-gate`,

  zsh: `${FOR_GIT}
_git-gate() {
  compadd -- \${(f)"$(${ASK} "\${(@)words[2,CURRENT]}" 2>/dev/null)"} || _default
}
compdef _git-gate git-gate`,

  fish: `function __git_gate_candidates
  set -l words (commandline -opc) (commandline -ct | string collect -a)
  set -l at (contains -i -- gate $words)
  test "$words[1]" = git; or set at 1
  ${ASK} $words[(math $at + 1)..-1] 2>/dev/null
end
complete -c git-gate -f -a '(__git_gate_candidates)'
complete -c git -n '__fish_seen_subcommand_from gate' -f -a '(__git_gate_candidates)'`,
};
