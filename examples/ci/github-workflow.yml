# Copy to .github/workflows/model-report.yml, and replace train.py with your training command.
name: Model report

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: model-report-${{ github.ref }}
  cancel-in-progress: true

# Write reportgen's git URL (git+https://...) or its path in your checkout here.
# A repository variable would not do: pull requests from forks cannot read those.
env:
  REPORTGEN_SOURCE: ""

jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        run: pip install "${REPORTGEN_SOURCE:?Write the git URL or path of reportgen at the top of this workflow}"

      # A pull request is checked out as a merge commit, whose first parent is the base branch.
      - name: Train the base branch and the change
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          (cd "$RUNNER_TEMP/base" && python train.py "$GITHUB_WORKSPACE/runs/base")
          python train.py runs/change

      # Whoever can read the repository can open the artifact; add --redact if the rows are confidential.
      - name: Build the reports and apply the gate
        env:
          RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          reportgen build runs/change --baseline runs/base --seal-test --fail-on warning --only-new \
            --report-url "$RUN_URL#artifacts" -o report.html -o report.md

      # The remaining steps also run when the gate has failed the job.
      - name: Upload the page
        if: ${{ !cancelled() && hashFiles('report.html') != '' }}
        uses: actions/upload-artifact@v7
        with:
          path: report.html
          archive: false

      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('report.md') != '' }}
        run: cat report.md >> "$GITHUB_STEP_SUMMARY"

      # A pull request from a fork gets a read-only token, and so only the summary.
      - name: Comment, or update the earlier comment
        if: ${{ !cancelled() && hashFiles('report.md') != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- reportgen -->"))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/$(head -n 1 <<< "$ids")" --field body=@report.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@report.md
          fi
