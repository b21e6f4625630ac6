import {Mastra} from '@mastra/core';
import {Agent} from '@mastra/core/agent';
import {InMemoryStore} from '@mastra/core/storage';
import {createTool} from '@mastra/core/tools';
import {MastraServer} from '@mastra/express';
import {Memory} from '@mastra/memory';
import {InMemoryTaskStore} from '@mastra/server/a2a/store';
import express from 'express';
import {z} from 'zod';
import {modelUrl, noteTool, serve} from './harness.mjs';

const inputSchema = z.object({host: z.string()});
const tool = (id, execute, more) => createTool({id, description: id, inputSchema, execute, ...more});
const tools = {
  disk: tool('disk', async ({host}) => `${host} 97% full`),
  restart: tool('restart', async ({host}) => (noteTool('restart'), `restarted ${host}`), {requireApproval: true}),
  confirm: tool(
    'confirm',
    async (_, {agent}) => (agent.resumeData ? `confirmed: ${agent.resumeData.ok}` : agent.suspend({message: 'Drain it?'})),
    {suspendSchema: z.object({message: z.string()}), resumeSchema: z.object({ok: z.string()})},
  ),
};
const model = {id: 'custom/scripted', url: modelUrl, apiKey: 'dummy'};
const sre = new Agent({id: 'sre', name: 'sre', instructions: 'SRE', model, tools, memory: new Memory()});
const mastra = new Mastra({agents: {sre}, storage: new InMemoryStore()});
const app = express().use(express.json());
await new MastraServer({app, mastra, taskStore: new InMemoryTaskStore()}).init();
serve(app);
