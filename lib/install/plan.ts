/** One thing that `init` or `uninstall` would do, worked out before anything is touched. */
export interface Step {
  /** For the user, such as `write .git/hooks/pre-push`. */
  summary: string;
  apply(): Promise<void> | void;
}

export interface Plan {
  /** Empty when everything is already as it should be. */
  steps: Step[];
  /** What the user must still do. */
  todo: string[];
}

/** One line of `doctor`. It is a problem if it has a fix. */
export interface Diagnosis {
  subject: string;
  finding: string;
  fix?: string;
}
