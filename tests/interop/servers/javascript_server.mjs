// Mounted as in the SDK's samples: the card at the root, and JSON-RPC at /a2a/jsonrpc.
// The SDK has no agent of its own, so this executor passes each message to the model, or asks a question.
import {randomUUID} from 'node:crypto';
import {Role, TaskState} from '@a2a-js/sdk';
import {AgentEvent, DefaultRequestHandler, InMemoryTaskStore} from '@a2a-js/sdk/server';
import {UserBuilder, agentCardHandler, jsonRpcHandler} from '@a2a-js/sdk/server/express';
import express from 'express';
import {modelUrl, serve} from './harness.mjs';

const card = {
  name: 'sre',
  supportedInterfaces: [{url: 'http://127.0.0.1/a2a/jsonrpc', protocolBinding: 'JSONRPC', protocolVersion: '1.0'}],
  capabilities: {streaming: true, extensions: []},
};
const textPart = (value) => ({content: {$case: 'text', value}, filename: '', mediaType: 'text/plain'});

async function complete(content) {
  const body = JSON.stringify({model: 'scripted', messages: [{role: 'user', content}]});
  const reply = await fetch(`${modelUrl}/chat/completions`, {method: 'POST', body});
  return (await reply.json()).choices[0].message.content;
}

async function execute({taskId, contextId, task, userMessage}, bus) {
  const ids = {taskId, contextId};
  const text = userMessage.parts.map((part) => part.content.value).join('');
  const update = (state, message) => bus.publish(AgentEvent.statusUpdate({...ids, status: {state, message}}));
  const submitted = {state: TaskState.TASK_STATE_SUBMITTED};
  bus.publish(AgentEvent.task(task ?? {id: taskId, contextId, status: submitted, artifacts: [], history: [userMessage]}));
  update(TaskState.TASK_STATE_WORKING);
  if (text.endsWith('ask')) {
    const question = {...ids, messageId: randomUUID(), role: Role.ROLE_AGENT, parts: [textPart('Which host?')]};
    return update(TaskState.TASK_STATE_INPUT_REQUIRED, question);
  }
  const answer = task ? `The tool said: ${text}` : await complete(text);
  for (const [index, word] of answer.match(/\s*\S+/g).entries()) {
    bus.publish(AgentEvent.artifactUpdate({...ids, artifact: {artifactId: 'a', parts: [textPart(word)]}, append: index > 0}));
  }
  update(TaskState.TASK_STATE_COMPLETED);
}

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), {execute, cancelTask: async () => {}});
const app = express();
app.use('/.well-known/agent-card.json', agentCardHandler({agentCardProvider: requestHandler}));
app.use('/a2a/jsonrpc', jsonRpcHandler({requestHandler, userBuilder: UserBuilder.noAuthentication}));
serve(app);
