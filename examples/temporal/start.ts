// npm start -- REPO START_SHA BRANCH REQUEST SKILL...
//
// Runs the workflow once, and prints its results. skep serves only activities, so this also runs
// the worker for the workflow's own code.
import { randomUUID } from 'node:crypto';

import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';

import { chain } from './workflow';

async function main(): Promise<void> {
  const [repo, startSha, branch, request, ...skills] = process.argv.slice(2);
  if (skills.length === 0) throw new Error('usage: REPO START_SHA BRANCH REQUEST SKILL...');
  const taskQueue = 'chains';
  const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
  const workflowsPath = require.resolve('./workflow');
  const worker = await Worker.create({ connection, taskQueue, workflowsPath });
  const results = await worker.runUntil(
    new Client({ connection }).workflow.execute(chain, {
      taskQueue,
      workflowId: randomUUID(),
      args: [{ repo, startSha, branch, request, skills }],
    }),
  );
  console.log(JSON.stringify(results, null, 2));
  await connection.close();
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
