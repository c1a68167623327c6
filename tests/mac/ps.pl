#!/usr/bin/env -S PERL_BADLANG=0 perl
# Apple's ps, played on Linux from /proc. The rules are those of ps/print.c in adv_cmds and of sysctl_procargsx in xnu.
# It is in Perl because the tests start it thousands of times.
use strict;

my $boot = @BOOT@;
my ($with_environment, @pids, @columns);
while (my $flag = shift) {
  if ($flag eq '-p') { @pids = split /,/, shift }
  elsif ($flag eq '-o') { push @columns, map { s/=$//r } split /,/, shift }
  elsif ($flag eq '-E') { $with_environment = 1 }
  elsif ($flag !~ /^-(A|ww)$/) { die "ps: illegal option -- $flag\n" }
}

sub slurp { open my $file, '<', "/proc/$_[0]" or return ''; local $/; <$file> // '' }

sub command {
  my ($pid, $name, $state) = @_;
  return '<defunct>' if $state eq 'Z';
  my $text = slurp("$pid/cmdline");
  return "($name)" if $text eq '';
  my $environment = $with_environment ? slurp("$pid/environ") : '';
  my $program = readlink "/proc/$pid/exe";
  # The kernel hides the environment of Apple's programs. A title that was written over the arguments leaves two NULs
  # in a row, where ps stops. What no test started counts as another user's.
  my $is_apples = $program =~ m{^(/usr)?/s?bin/} && $program !~ m{/node$};
  $text .= $environment unless $is_apples || $text =~ /\0\0$/ || $environment !~ /GATE_TEST_WORLD=/;
  $text =~ s/\0$//;
  $text =~ tr/\0/ /;
  $text =~ s/([\t\n])/sprintf '\\%03o', ord $1/ge;
  $text =~ s/([\x80-\xff])/'M-' . chr(ord($1) & 127)/ge if ($ENV{LC_ALL} || $ENV{LC_CTYPE} || $ENV{LANG}) !~ /UTF-8/;
  $text;
}

my $listed;
for my $pid (@pids ? @pids : sort { $a <=> $b } map { m{(\d+)$} } glob '/proc/[0-9]*') {
  my ($title, $rest) = slurp("$pid/stat") =~ /\((.*)\) (.*)/s or next;
  my @stat = split / /, $rest;
  # The kernel names a process after the file that it runs, whatever link or title it goes by.
  my $name = substr +(readlink("/proc/$pid/exe") // $title) =~ s{.*/}{}r, 0, 16;
  my $start = $boot + $stat[19] / 100;
  my %value = (
    pid => sprintf('%5d', $pid),
    ppid => sprintf('%5d', $stat[1]),
    pgid => sprintf('%5d', $stat[2]),
    rss => sprintf('%6d', $stat[21] * 4),
    '%cpu' => sprintf('%5.1f', ($stat[11] + $stat[12]) / (time + 2 - $start)),
    state => sprintf('%-4s', $stat[0]),
    tty => sprintf('%-8s', $stat[4] ? sprintf('ttys%03d', $stat[4] & 255) : '??'),
    lstart => sprintf('%-28s', scalar localtime $start),
    ucomm => sprintf('%-16s', $name),
    command => command($pid, $name, $stat[0]),
  );
  print join(' ', map { $value{$_} // die "ps: $_: keyword not found\n" } @columns), "\n";
  $listed = 1;
}
exit !$listed;
