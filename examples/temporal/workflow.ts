// A workflow that runs skills one after another, each from the commit that the last one pushed.
import { proxyActivities } from '@temporalio/workflow';

export interface Plan {
  repo: string;
  startSha: string;
  branch: string;
  request: string;
  skills: string[];
}

interface Phase {
  skill: string;
  repo: string;
  start_sha: string;
  branch: string;
  input: unknown;
}

export interface PhaseResult {
  run_id: string;
  status: string;
  result: unknown;
  sha: string;
}

const skep = proxyActivities<{ 'skep.phase'(phase: Phase): Promise<PhaseResult> }>({
  taskQueue: 'skep',
  startToCloseTimeout: '1 hour',
  // Without this, a worker that is lost is noticed only after the hour.
  heartbeatTimeout: '1 minute',
  retry: { maximumAttempts: 5 },
});

export async function chain(plan: Plan): Promise<PhaseResult[]> {
  const results: PhaseResult[] = [];
  for (const skill of plan.skills) {
    const last = results.at(-1);
    results.push(
      await skep['skep.phase']({
        skill,
        repo: plan.repo,
        start_sha: last?.sha ?? plan.startSha,
        branch: plan.branch,
        input: { request: plan.request, earlier: last?.result },
      }),
    );
  }
  return results;
}
