import { Anchor, Button, Code, Group, Table, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { IconPencil, IconPlus, IconTrash } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { api, type Schemas } from '../api/client.js';
import { usePages } from '../api/pages.js';
import { formatDate } from '../format/times.js';
import { ConfirmDialog } from '../forms/confirm-dialog.js';
import { FormDialog } from '../forms/form-dialog.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { PagedList } from '../page/paged-list.js';
import { SearchInput } from '../page/search-input.js';
import { TableCard } from '../page/table-card.js';
import { useQueryParam } from '../page/use-query-param.js';
import { useCan } from '../session/session.js';
import { useOrgId } from '../shell/place.js';
import { pathTo } from '../shell/views.js';

type Project = Schemas['ProjectDto'];
type Action = { kind: 'create' } | { kind: 'rename' | 'delete'; project: Project };

export function Projects(): ReactNode {
  const org = useOrgId();
  const canManage = useCan()('org:manage');
  const [search] = useQueryParam('search');
  const [action, setAction] = useState<Action>();
  const projects = usePages(['projects', org, search], (page) =>
    api.GET('/admin/v1/orgs/{org}/projects', {
      params: { path: { org }, query: { ...page, search } },
    }),
  );
  const close = (): void => {
    setAction(undefined);
  };

  return (
    <>
      <PageHeader
        title="Projects"
        description="Each project has its own keys and limits, under the organization's."
      >
        {canManage && (
          <Button
            leftSection={<IconPlus size={16} aria-hidden />}
            onClick={() => {
              setAction({ kind: 'create' });
            }}
          >
            Create project
          </Button>
        )}
      </PageHeader>
      <Group mb="sm">
        <SearchInput label="Search by name or id" param="search" />
      </Group>
      <PagedList
        query={projects}
        empty={
          search ? (
            <EmptyState title="No project matches">Try a part of its name.</EmptyState>
          ) : (
            <EmptyState title="No projects yet">Keys belong to a project.</EmptyState>
          )
        }
      >
        {(items) => <ProjectTable projects={items} onAction={canManage ? setAction : undefined} />}
      </PagedList>
      {action?.kind === 'create' && <NameDialog org={org} onClose={close} />}
      {action?.kind === 'rename' && (
        <NameDialog org={org} project={action.project} onClose={close} />
      )}
      {action?.kind === 'delete' && <DeleteDialog project={action.project} onClose={close} />}
    </>
  );
}

function ProjectTable(props: {
  projects: Project[];
  onAction?: (action: Action) => void;
}): ReactNode {
  const { projects, onAction } = props;
  return (
    <TableCard label="Projects" minWidth={0}>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Name</Table.Th>
          <Table.Th visibleFrom="sm">Id</Table.Th>
          <Table.Th visibleFrom="xs">Created</Table.Th>
          {onAction && <Table.Th ta="right">Actions</Table.Th>}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {projects.map((project) => (
          <Table.Tr key={project.id}>
            <Table.Td style={{ overflowWrap: 'anywhere' }}>
              <Anchor component={Link} to={pathTo('project', project.id)} size="sm" fw={500}>
                {project.name}
              </Anchor>
            </Table.Td>
            <Table.Td visibleFrom="sm">
              <Code>{project.id}</Code>
            </Table.Td>
            <Table.Td visibleFrom="xs">{formatDate(project.createdAt)}</Table.Td>
            {onAction && (
              <Table.Td>
                <Group gap={4} justify="flex-end" wrap="nowrap">
                  <IconButton
                    icon={IconPencil}
                    label={`Rename ${project.name}`}
                    onClick={() => {
                      onAction({ kind: 'rename', project });
                    }}
                  />
                  <IconButton
                    icon={IconTrash}
                    label={`Delete ${project.name}`}
                    onClick={() => {
                      onAction({ kind: 'delete', project });
                    }}
                  />
                </Group>
              </Table.Td>
            )}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </TableCard>
  );
}

/** Renames the project, or with none creates one. */
function NameDialog(props: { org: string; project?: Project; onClose: () => void }): ReactNode {
  const { org, project, onClose } = props;
  const form = useForm({
    initialValues: { name: project?.name ?? '' },
    validate: { name: isNotEmpty('Enter a name.') },
  });
  return (
    <FormDialog
      title={project ? 'Rename project' : 'Create project'}
      submitLabel={project ? 'Rename' : 'Create'}
      form={form}
      onClose={onClose}
      onSubmit={(body) =>
        project
          ? api.PATCH('/admin/v1/projects/{project}', {
              params: { path: { project: project.id } },
              body,
            })
          : api.POST('/admin/v1/orgs/{org}/projects', { params: { path: { org } }, body })
      }
    >
      <TextInput label="Name" data-autofocus {...form.getInputProps('name')} />
    </FormDialog>
  );
}

function DeleteDialog({ project, onClose }: { project: Project; onClose: () => void }): ReactNode {
  return (
    <ConfirmDialog
      title="Delete project"
      confirmLabel="Delete project"
      onClose={onClose}
      onConfirm={() =>
        api.DELETE('/admin/v1/projects/{project}', { params: { path: { project: project.id } } })
      }
    >
      <Text>
        The keys and tokens of <b>{project.name}</b> stop working at once. Its usage stays on the
        bill. This cannot be undone.
      </Text>
    </ConfirmDialog>
  );
}
